"""Say what cells mean: a gap, a number or a word. All cells of a table are handled as one array."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fmlada._utils.typing import Bools, Floats
from fmlada.intake.errors import IntakeError
from fmlada.intake.tables.column import TEXT, Column

GAPS = ["?", ".", "-", "--", "–", "—", "na", "n/a", "n.a.", "nan", "<na>", "null", "\\n", "missing"]
GAPS += ["#n/a", "#null!", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "inf", "-inf"]
COMMON_GAPS = ["", "?", ".", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A"]  # As they are spelled.
PLUSES, DASHES = ["+", "++", "+++"], ["-", "–", "—"]
_NOTHING = pa.scalar(None, TEXT)
_BLANKS = " \t\r\n\u00a0\u202f\u3000\u200b\ufeff"
_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
BOUND = r"^[<>≤≥]=? ?"
LARGEST = 1e100  # Squares of larger numbers would overflow in a fit.


def _bools(answers: pa.Array) -> Bools:
    return answers.fill_null(False).to_numpy(zero_copy_only=False)


def matches(text: pa.Array, pattern: str) -> Bools:
    return _bools(pc.match_substring_regex(text, pattern))


def has(text: pa.Array, sign: str) -> Bools:
    return _bools(pc.match_substring(text, sign))


def starts(text: pa.Array, sign: str) -> Bools:
    return _bools(pc.starts_with(text, sign))


def among(text: pa.Array, words: list[str]) -> Bools:
    return _bools(pc.is_in(text, pa.array(words, TEXT)))


def trimmed(text: pa.Array) -> pa.Array:
    """Without the spaces around each cell, and null where nothing else is there."""
    text = pc.utf8_trim(text, _BLANKS)
    return pc.if_else(pc.equal(text, ""), _NOTHING, text)


def _grouped(mark: str) -> str:
    """Digits in groups of three, such as 1,234,567."""
    return rf"[+-]?[1-9]\d{{0,2}}([{mark} '’\x{{a0}}\x{{202f}}]\d{{3}})+"


def _proves(text: pa.Array, mark: str) -> int:
    """How many cells are numbers in which `mark` can only be the decimal mark."""
    other = "." if mark == "," else ","
    decimal = matches(text, rf"^({_grouped(other)}|[+-]?\d*)[{mark}]\d+([eE][+-]?\d+)?$")
    return int(np.count_nonzero(decimal & ~matches(text, f"^{_grouped(mark)}$")))


def decimal_mark(text: pa.Array, name: str) -> str | None:
    """The decimal mark that cells show, if any. It is never guessed from cells such as 1,234 alone."""
    with_comma, with_point = text.filter(has(text, ",")), text.filter(has(text, "."))
    commas = _proves(with_comma, ",")
    doubtful = with_comma.filter(matches(with_comma, r"^[+-]?[1-9]\d{0,2},\d{3}$"))
    if not commas and not len(doubtful):
        return "." if _proves(with_point[:1000], ".") or _proves(with_point, ".") else None
    points = _proves(with_point, ".")
    if not commas and not points and not matches(with_comma, r"^[+-]?\d{1,3}(,\d{3}){2,}$").any():
        raise IntakeError(
            f"In “{name}”, the comma in {doubtful[0]} could mark decimals or thousands. Choose the decimal mark."
        )
    return "," if commas > points else "."


def _plain_numbers(text: pa.Array) -> Floats:
    plain, numbers = matches(text, _PLAIN), np.full(len(text), np.nan)
    numbers[plain] = text.filter(plain).cast(pa.float64()).to_numpy()
    return np.where(np.abs(numbers) < LARGEST, numbers, np.nan)


def _typed_numbers(text: pa.Array, decimal: str) -> Floats:
    """Numbers as people type them: with a bound, a percent sign, grouped digits or another kind of minus."""
    text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2")
    text = pc.replace_substring(pc.replace_substring_regex(text, f"{BOUND}|^'| ?%$", ""), "−", "-")
    is_grouped = matches(text, rf"^{_grouped('.' if decimal == ',' else ',')}([{decimal}]\d*)?$")
    ungrouped = pc.replace_substring_regex(text.filter(is_grouped), rf"[^\d{decimal}-]", "")
    text = pc.replace_with_mask(text, pa.array(is_grouped), ungrouped)
    return _plain_numbers(pc.replace_substring(text, ",", "."))


def read_cells(text: pa.Array, decimal: str) -> Column:
    """Trimmed cells as one long column."""
    numbers = _plain_numbers(text if decimal == "." else pc.replace_substring(text, ",", "."))
    if decimal == ",":
        numbers[matches(text, f"^{_grouped('.')}$")] = np.nan  # Here 1.234 is over a thousand.
    missing = text.is_null().to_numpy(zero_copy_only=False)
    others = np.flatnonzero(np.isnan(numbers) & ~missing)
    distinct = text.take(others).dictionary_encode()
    is_gap = among(pc.utf8_lower(distinct.dictionary), GAPS)
    numbers[others] = _typed_numbers(distinct.dictionary, decimal)[distinct.indices.to_numpy()]
    missing[others] = is_gap[distinct.indices.to_numpy()]
    return Column(text, numbers, missing)


def read_numbers(numbers: Floats) -> Column:
    usable = np.abs(numbers) < LARGEST
    return Column(None, numbers if (usable | np.isnan(numbers)).all() else np.where(usable, numbers, np.nan), ~usable)


def _signed(cells: Column) -> Bools:
    """The numbers that have a bound or a percent sign. Digits, plus and minus sort below `<`."""
    text = cells.text
    return _bools(pc.or_(pc.greater_equal(text, "<"), pc.ends_with(text, "%"))) & ~np.isnan(cells.numbers)


def split(cells: Column, count: int, signed: Bools | None = None) -> list[Column]:
    """The columns of cells that run down one column after another."""
    assert cells.written is not None
    rows, signed = len(cells.missing) // max(count, 1), _signed(cells) if signed is None else signed
    spans = (slice(at * rows, (at + 1) * rows) for at in range(count))
    return [
        Column(cells.written[span], cells.numbers[span], cells.missing[span], has_sign)
        for span, has_sign in zip(spans, np.asarray(signed.reshape(count, rows).any(axis=1)).tolist(), strict=True)
    ]


def read_repetitive(text: pa.Array, decimal: str, count: int) -> list[Column]:
    """The columns of untrimmed cells of which many are the same. Each spelling is read and kept once."""
    coded = text.dictionary_encode(null_encoding="encode")
    distinct, of_cell = read_cells(trimmed(coded.dictionary), decimal), coded.indices.to_numpy()
    written = pa.DictionaryArray.from_arrays(coded.indices, distinct.text)
    return split(
        Column(written, distinct.numbers[of_cell], distinct.missing[of_cell]), count, _signed(distinct)[of_cell]
    )


def plain_decimals(text: pa.Array, decimal: str, count: int) -> Bools:
    """For each column, whether it has decimals, and nothing but gaps and the characters of plain numbers."""
    other = _bools(pc.not_equal(pc.ascii_trim(text, f"0123456789+-eE{decimal}"), ""))
    gap = among(text, COMMON_GAPS)
    odd, shows = other & ~gap | among(text, DASHES), has(text, decimal) & ~gap
    return np.asarray(shows.reshape(count, -1).any(axis=1) & ~odd.reshape(count, -1).any(axis=1))
