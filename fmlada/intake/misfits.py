"""Find the cells that do not fit their column, and from them the rows that do not look like records."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fmlada.arrays import Bools, Ints
from fmlada.intake import cells, names
from fmlada.intake.column import Column
from fmlada.intake.table import Table

_FIRST, _LAST = 20, 4  # The columns of a wide table that are examined.
_FOOT = 20  # Rows, at most.


class _Fit(NamedTuple):
    usual: Bools
    foreign: Bools  # A word where the others hold numbers, ids or a few categories.
    strange: Bools  # A number far from the others, or a fraction among a few whole numbers.
    is_id: bool = False


@dataclass(frozen=True)
class Misfits:
    """For each row that was examined."""

    is_note: Bools  # It cannot be a record.
    is_labelled: Bools  # It starts with a word where records have an id or, at the foot, anything else.
    is_outlying: Bools  # Most of its numbers are strange.
    at_foot: Bools  # It is unlike the records, and so is every row below it.
    measured: list[str]  # The columns of numbers, other than ids.
    strange: Bools  # (rows, measured)


def frequency(values: np.ndarray) -> Ints:
    """How often each value occurs."""
    _, of_row, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[of_row]


def _codes(text: pa.Array) -> Ints:
    return text.dictionary_encode().indices.fill_null(-1).to_numpy()


def _fit_of_numbers(heading: str, column: Column, is_first: bool) -> _Fit:
    numbers, is_number = column.numbers, ~np.isnan(column.numbers)
    known, is_whole = np.sort(numbers[is_number]), numbers == np.round(numbers)
    low, high = known[len(known) // 4], known[-1 - len(known) // 4]
    mostly_whole = 3 * is_whole.sum() >= 2 * len(known)
    strange = np.abs(numbers - (low + high) / 2) > max(3.5 * (high - low), 3 * mostly_whole)
    if mostly_whole and high - low <= 3:
        strange |= is_number & ~is_whole
    counts_up = is_first and is_whole.sum() == len(known) >= 10 and (np.diff(numbers[is_number]) > 0).all()
    is_id = bool(counts_up or names.named([heading], names.SUBJECT, names.ID))
    return _Fit(is_number & ~strange, column.words, strange, is_id)


def _fit_of_words(column: Column) -> _Fit:
    text, filled, nothing = column.text, ~column.missing, np.full(len(column.missing), False)
    has_digit = cells.matches(text, r"\d")
    if has_digit.sum() >= 0.6 * filled.sum() and column.spellings > min(10, filled.sum() / 2):  # Ids, or dates.
        shapes = pc.replace_substring_regex(pc.replace_substring_regex(text, r"\pL+", "a"), r"\d+", "9")
        usual = has_digit & ((3 * frequency(_codes(shapes)) > filled.sum()) | cells.matches(text, r"^[\pL\d_./:-]+$"))
        return _Fit(usual, filled & ~usual, nothing, is_id=True)
    repeated = filled & (frequency(_codes(text)) > 1)
    is_free_text = 2 * repeated.sum() < filled.sum()
    return _Fit(nothing, nothing, nothing) if is_free_text else _Fit(repeated, filled & ~repeated, nothing)


def _sentences(columns: Iterable[Column]) -> Bools:
    """The cells that have three words, or a colon, or start with a footnote's mark."""
    return np.array(
        [
            cells.matches(each.text, r" .+ |: |:$|^[*†]") & each.words if each.words.any() else each.words
            for each in columns
        ]
    )


def find_misfits(table: Table, shown: Ints) -> Misfits:
    headings = list(table.columns)
    columns = {name: table[name].take(shown) for name in dict.fromkeys([*headings[:_FIRST], *headings[-_LAST:]])}
    numeric = [name for name, each in columns.items() if np.count_nonzero(~np.isnan(each.numbers)) > each.words.sum()]
    fits = [
        _fit_of_numbers(name, column, name == headings[0]) if name in numeric else _fit_of_words(column)
        for name, column in columns.items()
    ]
    usual, foreign, strange, is_id = map(np.array, zip(*fits, strict=True))
    filled = ~np.array([column.missing for column in columns.values()])
    numbers, is_numeric = np.array([column.numbers for column in columns.values()]), np.isin(list(columns), numeric)
    is_measured = is_numeric & ~is_id

    rows, first = np.arange(len(shown)), filled.argmax(axis=0)
    fitting, foreigners = usual.sum(axis=0), foreign.sum(axis=0)
    starts_oddly, is_thin = foreign[first, rows], 2 * fitting < np.median(fitting)
    has_no_id = starts_oddly & is_id[first]
    is_outlying = 2 * strange[is_measured].sum(axis=0) > filled[is_measured].sum(axis=0)
    is_unlike = starts_oddly | is_thin | is_outlying | (~filled[filled.mean(axis=1) > 0.8]).any(axis=0)
    at_foot = np.logical_and.accumulate(is_unlike[::-1])[::-1] & (rows >= len(rows) - _FOOT)
    after_empty_row = np.diff(table.places.number, prepend=table.places.number[0])[shown] > 1
    is_set_apart = is_outlying | after_empty_row & (after_empty_row.mean() < 0.3)
    is_fraction = numbers % 1 > 0
    has_odd_fraction = is_fraction[is_fraction.mean(axis=1) < 0.1].any(axis=0)

    # Nothing fits: a note, or a row of units. One name among blanks may be a record with nothing measured.
    is_wordy = (foreigners > 1) | has_no_id | foreign[is_numeric].any(axis=0) & (rows < 2)
    is_note = (fitting == 0) & is_thin & (is_wordy | _sentences(columns.values())[first, rows])
    # A label for an id, and words for numbers: `Mean (SD)`.
    is_note |= has_no_id & (foreigners > fitting + 1)
    # A summary at the foot, even if its numbers are out of date.
    is_note |= at_foot & has_no_id & (is_thin | has_odd_fraction)
    is_note |= at_foot & is_thin & is_set_apart & (starts_oddly | (first > 0))
    # The columns' numbers, under their headings.
    is_note[0] |= not is_numeric.all() and np.array_equal(numbers[:_FIRST, 0], np.arange(len(numbers))[:_FIRST] + 1)

    measured = [name for name, keep in zip(columns, is_measured, strict=True) if keep]
    return Misfits(is_note, has_no_id | starts_oddly & at_foot, is_outlying, at_foot, measured, strange[is_measured].T)
