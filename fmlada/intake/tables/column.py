"""One column of a file: each cell's text, and the number that it spells."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fmlada._utils.typing import Bools, Floats, Ints

TEXT = pa.large_string()
_NUMBER = r"-?[0-9]+(\.[0-9]+)?"
_DECIMAL = re.compile(r"^(-?\d+)[.,](\d*?)0*$")


def fold(text: str) -> str:
    """What two spellings of one label share: `Yes ` and `yes`, or `1.0` and `1`, but not `0050` and `50`."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")
    decimal = _DECIMAL.match(text)
    return f"{decimal[1]}.{decimal[2]}".removesuffix(".") if decimal else text


def numbers_first(label: str) -> tuple[float, str]:
    return (float(label) if re.fullmatch(_NUMBER, label) else np.inf, label)


def counts_in_hundreds(plain: Floats, fractions: Floats) -> bool:
    """Whether numbers with no percent sign write 45 for what the `fractions` hold as 0.45."""
    plain, fractions = (np.abs(each[~np.isnan(each)]) for each in (plain, fractions))
    return bool(len(plain) and len(fractions) and plain.mean() > 10 * fractions.mean())


def _shown(spelling: str) -> str:
    return fold(spelling) if _DECIMAL.match(spelling) else " ".join(spelling.split())


def _unless_simple(texts: pa.Array, if_simple: pa.Array, change: Callable[[str], str]) -> pa.Array:
    """`change` each text, but spare Python those like a typical id, of which there may be a million."""
    others = pc.invert(pc.match_substring_regex(texts, r"^[\w-]+$"))  # In Arrow, this matches ASCII alone.
    return pc.replace_with_mask(if_simple, others, pa.array(map(change, texts.filter(others).to_pylist()), TEXT))


@dataclass(frozen=True)
class Labels:
    """A column as categories, in sorted order. Each is named by its most common spelling."""

    names: tuple[str, ...]
    of_row: Ints  # Index into `names`; -1 is missing.

    def index_in(self, known: Sequence[str]) -> Ints:
        """Each row's place in `known`, however it is spelled; -1 if it is missing or not there."""
        place = {fold(name): index for index, name in enumerate(known)}
        return np.array([*(place.get(fold(name), -1) for name in self.names), -1])[self.of_row]


@dataclass(frozen=True, eq=False)
class Column:
    written: pa.Array | pa.ChunkedArray | None  # Any type that casts to text. None if the numbers say it all.
    numbers: Floats  # NaN where the cell is not a number.
    missing: Bools  # Empty, or a word such as `?` or `NA`.
    signed: bool = False  # Whether some numbers are written with <, > or %.
    percent: bool = False  # Whether cells such as 45% were read as 0.45.

    @classmethod
    def filled(cls, text: str | None, rows: int) -> Self:
        written = None if text is None else pa.repeat(pa.scalar(text, TEXT), rows)
        return cls(written, np.full(rows, np.nan), np.full(rows, text is None))

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        if any(part.percent for part in parts):
            plain, fractions = (
                np.concatenate([[], *(part.numbers for part in parts if part.percent == kind)])
                for kind in (False, True)
            )
            if counts_in_hundreds(plain, fractions):
                parts = [
                    replace(part, numbers=np.round(100 * part.numbers, 12), percent=False) if part.percent else part
                    for part in parts
                ]
        written = [part.written for part in parts]
        if len({getattr(each, "type", None) for each in written}) > 1:
            written = [part.text for part in parts]
        chunks = [chunk for each in written for chunk in getattr(each, "chunks", [each])]
        return cls(
            None if chunks[0] is None else pa.chunked_array(chunks),
            np.concatenate([part.numbers for part in parts]),
            np.concatenate([part.missing for part in parts]),
            any(part.signed for part in parts),
            any(part.percent for part in parts),
        )

    def take(self, rows: Ints) -> "Column":
        if isinstance(self.written, pa.Array):  # The text of these rows alone is made.
            written = self.written.take(rows).cast(TEXT)
        else:
            written = None if self.written is None else self.text.take(rows)
        return Column(written, self.numbers[rows], self.missing[rows], self.signed, self.percent)

    @property
    def text(self) -> pa.Array:
        """Null where the cell is empty. It is made on demand, since it takes several times the memory of numbers."""
        written = self.written
        if written is None:
            written = pa.array(self.numbers, mask=self.missing)
            known = self.numbers[~self.missing]
            if np.all((known == np.trunc(known)) & (np.abs(known) < 2**53)):  # Or a long id would get an exponent.
                written = written.cast(pa.int64())
        text = written if written.type == TEXT else written.cast(TEXT)
        return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text

    @property
    def words(self) -> Bools:
        """The cells that hold something other than a number."""
        return np.isnan(self.numbers) & ~self.missing

    @cached_property
    def is_numeric(self) -> bool:
        """Neither a few stray words, nor one frequent word such as `<LOD`, turn measurements into categories."""
        if self.written is None or np.count_nonzero(self.words) <= 0.2 * np.count_nonzero(~self.missing):
            return True
        different_words = len(self.text.filter(self.words).unique())
        return different_words <= 3 and self.spellings > different_words + 10

    @cached_property
    def spellings(self) -> int:
        """How many different texts there are: a quick upper bound on the number of labels."""
        distinct = pa.array(self.numbers, mask=self.missing) if self.written is None else self.text
        return pc.count_distinct(distinct).as_py()

    @cached_property
    def labels(self) -> Labels:
        return self._labels(self.missing)

    @cached_property
    def ids(self) -> Labels:
        """The labels of a column of sites or people, where `NA` is a name like any other."""
        is_na = pc.equal(self.text, "NA").fill_null(False).to_numpy(zero_copy_only=False)
        return self._labels(self.missing & ~is_na)

    def without(self, codes: Sequence[str]) -> "Column":
        """The same column, with these values missing."""
        if not codes:
            return self
        as_numbers = [numbers_first(fold(code))[0] for code in codes]
        gone = np.isin(self.numbers, as_numbers)
        if np.inf in as_numbers:
            gone |= self._labels(~self.words).index_in(codes) >= 0
        return replace(self, numbers=np.where(gone, np.nan, self.numbers), missing=self.missing | gone)

    def _labels(self, missing: Bools) -> Labels:
        encoded = self.text.filter(~missing).dictionary_encode()
        spellings, spelling_of_row = encoded.dictionary, encoded.indices.to_numpy()
        folded = _unless_simple(spellings, pc.ascii_lower(spellings), fold)
        # The order of `numbers_first`, and within one label the commonest spelling first.
        number = pc.if_else(pc.match_substring_regex(folded, f"^{_NUMBER}$"), folded, "inf").cast(pa.float64())
        keys = pa.table({"number": number, "label": folded, "rarity": -np.bincount(spelling_of_row)})
        order = pc.sort_indices(keys, [(key, "ascending") for key in keys.column_names]).to_numpy()
        in_order = folded.take(order)
        is_first = np.append(True, np.asarray(pc.not_equal(in_order[1:], in_order[:-1])))[: len(order)]
        place, of_row = np.empty(len(order), dtype=int), np.full(len(missing), -1)
        place[order] = np.cumsum(is_first) - 1
        of_row[~missing] = place[spelling_of_row]
        commonest = spellings.take(order[is_first])
        return Labels(tuple(_unless_simple(commonest, commonest, _shown).to_numpy(zero_copy_only=False)), of_row)
