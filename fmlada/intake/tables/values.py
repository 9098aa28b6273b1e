"""What only a whole column can say of its cells: percentages, bounds, test results, pairs and labels written once."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fmlada._utils.text import counted
from fmlada.intake import names
from fmlada.intake.tables import cells
from fmlada.intake.tables.column import Column, counts_in_hundreds
from fmlada.intake.tables.table import Table, unused

_PAIR = r"^(?P<first>[1-9]\d{1,2}(?:[.,]\d+)?) ?/ ?(?P<second>[1-9]\d{1,2}(?:[.,]\d+)?)(?: ?\pL+)?$"
_LONGEST_MONTH = 31
_SHORTEST_BLOCK = 10  # Rows under a label that is written once, on average.


def _with_negative_results(column: Column, text: pa.Array) -> Column:
    """Beside plus signs, a dash is a negative test and no gap."""
    if cells.among(text, cells.PLUSES).any():
        return replace(column, missing=column.missing & ~cells.among(text, cells.DASHES))
    return column


def _with_fractions(column: Column) -> Column:
    """45% is 0.45, as a workbook stores it, unless other cells of the column write it as 45."""
    is_number = ~np.isnan(column.numbers)
    signed = cells.has(column.text, "%") & is_number
    if not signed.any() or counts_in_hundreds(column.numbers[~signed], column.numbers[signed] / 100):
        return column
    return replace(column, numbers=np.where(signed, np.round(column.numbers / 100, 14), column.numbers), percent=True)


def _pair(heading: str, column: Column, text: pa.Array) -> list[Column]:
    """The two measurements in cells such as 120/80; none for a day and month, a visual acuity or an id.

    One cell is enough to tell, so that a row gives the same columns alone as in a batch.
    """
    if not cells.has(text.take(np.flatnonzero(column.words)[:100]), "/").any():
        return []
    found = pc.extract_regex(text, _PAIR)
    parts = [cells.read_cells(pc.replace_substring(pc.struct_field(found, at), ",", "."), ".") for at in (0, 1)]
    is_pair = 2 * np.count_nonzero(parts[0].numbers > _LONGEST_MONTH) > np.count_nonzero(~column.missing)
    if not is_pair or names.named([heading], names.SUBJECT, names.ID):
        return []
    # Any other cell stays a word, so that it is reported as no number.
    return [Column(pc.coalesce(part.text, text), part.numbers, column.missing) for part in parts]


def _is_written_once(column: Column) -> bool:
    """As a site that was merged down its rows looks in a CSV file: at the top of each long block, and nowhere else."""
    starts = np.flatnonzero(~column.missing)
    if not 2 <= len(starts) <= len(column.missing) / _SHORTEST_BLOCK or starts[0] or not column.words[starts].all():
        return False
    return column.spellings == len(starts) == len(column.text.drop_null()) and bool(np.diff(starts).min() > 1)


def _read(heading: str, column: Column, log: list[str]) -> Iterator[tuple[str, Column]]:
    if column.signed:
        column = _with_fractions(column)
        if column.percent:
            log.append(f"“{heading}”: read percentages as fractions, so 45% is 0.45.")
        if bounds := np.count_nonzero(cells.matches(column.text, cells.BOUND) & ~np.isnan(column.numbers)):
            log.append(f"“{heading}”: kept {counted(int(bounds), 'bound')} written with < or > as the number itself.")
    if column.written is None or not column.words.any():
        yield heading, column
    elif parts := _pair(heading, column, text := column.text):
        log.append(f"“{heading}”: read cells such as 120/80 as two numbers.")
        yield from zip((f"{heading} (first)", f"{heading} (second)"), parts, strict=True)
    else:
        yield heading, _with_negative_results(column, text)


def with_values(table: Table) -> Table:
    columns: dict[str, Column] = {}
    log = list(table.log)
    for at, (heading, column) in enumerate(table.columns.items()):
        if at == 0 and _is_written_once(column):
            log.append(f"“{heading}”: each label is written once, so it was copied into the blank cells below it.")
            column = column.take(np.maximum.accumulate(np.where(column.missing, 0, np.arange(table.rows))))
        for name, part in _read(heading, column, log):
            columns[unused(name, columns)] = part
    return replace(table, columns=columns, log=tuple(log))
