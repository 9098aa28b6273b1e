"""Say what cells mean: a gap, a number or a word. All cells of a table are handled as one array."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fmlada.arrays import Bools, Floats
from fmlada.intake.column import TEXT, Column
from fmlada.intake.errors import IntakeError, counted

GAPS = ["?", ".", "-", "--", "–", "—", "na", "n/a", "n.a.", "nan", "<na>", "null", "\\n", "missing"]
GAPS += ["#n/a", "#null!", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "inf", "-inf"]
PLUSES, DASHES = ["+", "++", "+++"], ["-", "–", "—"]
_NOTHING = pa.scalar(None, TEXT)
_BLANKS = " \t\r\n\u00a0\u202f\u3000\u200b\ufeff"
_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_BOUND = r"^[<>≤≥]=? ?"
_LARGEST = 1e100  # Squares of larger numbers would overflow in a fit.


def matches(text: pa.Array, pattern: str) -> Bools:
    return pc.match_substring_regex(text, pattern).fill_null(False).to_numpy(zero_copy_only=False)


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


def decimal_mark(text: pa.Array, name: str) -> str:
    """The decimal mark that a table's cells show. It is never guessed from cells such as 1,234 alone."""
    with_comma = text.filter(pc.match_substring(text, ","))
    commas = _proves(with_comma, ",")
    doubtful = with_comma.filter(matches(with_comma, r"^[+-]?[1-9]\d{0,2},\d{3}$"))
    if not commas and not len(doubtful):
        return "."
    points = _proves(text.filter(pc.match_substring(text, ".")), ".")
    if not commas and not points and not matches(with_comma, r"^[+-]?\d{1,3}(,\d{3}){2,}$").any():
        raise IntakeError(
            f"In “{name}”, the comma in {doubtful[0]} could mark decimals or thousands. Choose the decimal mark."
        )
    return "," if commas > points else "."


def _plain_numbers(text: pa.Array) -> Floats:
    numbers = pc.if_else(matches(text, _PLAIN), text, _NOTHING).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.abs(numbers) < _LARGEST, numbers, np.nan)


def _typed_numbers(text: pa.Array, decimal: str) -> Floats:
    """Numbers as people type them: with a bound, a percent sign, grouped digits or another kind of minus."""
    text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2")
    text = pc.replace_substring(pc.replace_substring_regex(text, f"{_BOUND}|^'| ?%$", ""), "−", "-")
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
    is_gap = pc.is_in(pc.utf8_lower(distinct.dictionary), pa.array(GAPS, TEXT)).to_numpy(zero_copy_only=False)
    numbers[others] = _typed_numbers(distinct.dictionary, decimal)[distinct.indices.to_numpy()]
    missing[others] = is_gap[distinct.indices.to_numpy()]
    return Column(text, numbers, missing)


def split_columns(cells: Column, names: list[str]) -> tuple[list[Column], list[str]]:
    """Cut cells that run down one column after another. Also returns notes on the bounds among them."""
    rows = len(cells.missing) // len(names)
    starts = (pc.starts_with(cells.text, sign).fill_null(False).to_numpy(zero_copy_only=False) for sign in "<>≤≥")
    starts_as_bound = np.any(list(starts), axis=0)
    bounds = (starts_as_bound & ~np.isnan(cells.numbers)).reshape(len(names), rows).sum(axis=1)
    notes = [
        f"“{names[index]}”: kept {counted(bounds[index], 'bound')} written with < or > as the number itself."
        for index in np.flatnonzero(bounds)
    ]
    # Beside plus signs, a dash is a negative test and no gap.
    plus, dash = (
        pc.is_in(cells.text, pa.array(signs, TEXT)).to_numpy(zero_copy_only=False) for signs in (PLUSES, DASHES)
    )
    missing = cells.missing & ~(dash & np.repeat(plus.reshape(len(names), rows).any(axis=1), rows))
    spans = (slice(index * rows, (index + 1) * rows) for index in range(len(names)))
    return [Column(cells.text[span], cells.numbers[span], missing[span]) for span in spans], notes
