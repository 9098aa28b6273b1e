"""What the user mends in their files, without editing them: headings, values, blanks and rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fmlada._utils.text import counted, listed
from fmlada._utils.typing import Bools
from fmlada.intake.errors import IntakeError
from fmlada.intake.tables.cells import read_cells, trimmed
from fmlada.intake.tables.column import TEXT, Column, fold, numbers_first
from fmlada.intake.tables.table import Table

DROPPED = "dropped on request"
_FEWEST_SHARING = 10  # A value that fewer rows have may be somebody's id.


@dataclass(frozen=True)
class Corrections:
    """Headings are merged first, so the other fields use the new ones. The value "" stands for a blank cell."""

    merge_columns: tuple[tuple[str, str], ...] = ()  # (heading, read as)
    merge_values: tuple[tuple[str, str, str], ...] = ()  # (column, value, read as)
    drop: tuple[tuple[str, str], ...] = ()  # (column, value): the rows that have it.
    drop_row: tuple[tuple[str, int], ...] = ()  # (file or sheet, row), numbered as a spreadsheet shows them.
    as_is: tuple[str, ...] = ()  # Columns whose extreme numbers are real, and whose categories all differ.

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        """From `dataclasses.asdict`, JSON or the command's options, where `blank` is a list of (column, value)."""
        fields = {name: tuple(map(tuple, values.get(name, ()))) for name in ("merge_columns", "drop", "drop_row")}
        blanks = ((column, "", value) for column, value in values.get("blank", ()))
        merges = (*map(tuple, values.get("merge_values", ())), *blanks)
        return cls(**fields, merge_values=merges, as_is=tuple(values.get("as_is", ())))

    def arguments(self) -> Iterator[tuple[str, ...]]:
        """The same on the command line."""
        yield from (("--merge-columns", *each) for each in self.merge_columns)
        for column, old, new in self.merge_values:
            yield ("--merge-values", column, old, new) if old else ("--blank", column, new)
        yield from (("--drop", *each) for each in self.drop)
        yield from (("--drop-row", table, str(row)) for table, row in self.drop_row)
        yield from (("--as-is", column) for column in self.as_is)


def cells_with(column: Column, value: str) -> Bools:
    """However the value is spelled. Only an empty cell is blank: `?` and `NA` say that nobody knows."""
    text = column.text
    if not value:
        return text.is_null().to_numpy(zero_copy_only=False)
    spellings = [each for each in text.drop_null().unique().to_pylist() if fold(each) == fold(value)]
    spelled = pc.is_in(text, pa.array(spellings, TEXT)).to_numpy(zero_copy_only=False)
    return np.asarray(spelled | (column.numbers == numbers_first(fold(value))[0]))


def _overwritten(column: Column, cells: Bools, other: Column) -> Column:
    text = pc.if_else(pa.array(cells), other.text, column.text)
    numbers, missing = np.where(cells, other.numbers, column.numbers), np.where(cells, other.missing, column.missing)
    return replace(column, written=text, numbers=numbers, missing=missing)


def _merge_columns(table: Table, old: str, new: str) -> Table:
    found, target = table.find(old), table.find(new)
    if found is None or found == new:
        return table
    if target in (None, found):
        columns = {new if name == found else name: column for name, column in table.columns.items()}
    else:
        ours, theirs = table[new], table[found]
        spelled_alike = pc.equal(pc.utf8_lower(ours.text), pc.utf8_lower(theirs.text)).fill_null(False)
        alike = spelled_alike.to_numpy(zero_copy_only=False) | (ours.numbers == theirs.numbers)
        if (clash := ~(alike | ours.missing | theirs.missing)).any():
            raise IntakeError(
                f"“{found}” cannot be merged into “{target}”: they differ in {counted(int(clash.sum()), 'row')}, "
                f"first in {table.place(int(clash.argmax()))}. Leave one of them out instead."
            )
        columns = {name: column for name, column in table.columns.items() if name != found}
        columns[table.require(new)] = _overwritten(ours, ours.missing, theirs)
    return replace(table, columns=columns, log=(*table.log, f"“{table.name}”: read the column “{found}” as “{new}”."))


def _merge_values(table: Table, merges: Sequence[tuple[str, str, str]]) -> Table:
    columns, log = dict(table.columns), list(table.log)
    for heading, old, new in merges:
        # Cells are found in the column as it was, so two codes can be swapped.
        if (name := table.find(heading)) and (cells := cells_with(table[name], old)).any():
            value = read_cells(trimmed(pa.array([new], TEXT)), ".").take(np.zeros(table.rows, dtype=int))
            columns[name] = _overwritten(columns[name], cells, value)
            what = f"“{old}”" if old else "a blank"
            log.append(f"“{table.name}”: read {what} as “{new}” in {counted(int(cells.sum()), 'cell')} of “{name}”.")
    return replace(table, columns=columns, log=tuple(log)) if merges else table


def mend(table: Table, corrections: Corrections) -> Table:
    """With its headings and values merged, as far as it has them. New rows are mended in this way too."""
    for old, new in corrections.merge_columns:
        table = _merge_columns(table, old, new)
    return _merge_values(table, corrections.merge_values)


def _rows_with(table: Table, column: str, value: str) -> Bools:
    return cells_with(table[column], value) if table.find(column) else np.full(table.rows, False)


def _require_columns(tables: Sequence[Table], wanted: Sequence[str]) -> None:
    if absent := [name for name in wanted if not any(table.find(name) for table in tables)]:
        raise IntakeError(f"No file or sheet has the column {listed(absent)} to correct. Check its spelling.")


def _require_values(tables: Sequence[Table], wanted: Sequence[tuple[str, str]]) -> None:
    _require_columns(tables, [column for column, _ in wanted])
    for column, value in wanted:
        if value and not any(_rows_with(table, column, value).any() for table in tables):
            raise IntakeError(f"“{column}” has no value “{value}” to correct. Check its spelling.")


def _without_dropped(table: Table, corrections: Corrections) -> Table:
    dropped = np.isin(table.places.number, [row for name, row in corrections.drop_row if name == table.name])
    for column, value in corrections.drop:
        dropped |= _rows_with(table, column, value)
    if dropped.all():
        raise IntakeError(f"Every row of “{table.name}” would be dropped. Drop fewer, or do not use that table.")
    return table.take(~dropped, DROPPED)


def correct(tables: Sequence[Table], corrections: Corrections) -> list[Table]:
    """Correct tables as they were read, before they are combined. A correction that fits none is an error."""
    if corrections == Corrections():
        return list(tables)
    for old, new in corrections.merge_columns:
        _require_columns(tables, [old])
        tables = [_merge_columns(table, old, new) for table in tables]
    _require_columns(tables, corrections.as_is)
    _require_values(tables, [(column, old) for column, old, _ in corrections.merge_values])
    tables = [_merge_values(table, corrections.merge_values) for table in tables]
    _require_values(tables, corrections.drop)
    for name, row in corrections.drop_row:
        if not any(table.name == name and row in table.places.number for table in tables):
            known = listed(table.name for table in tables)
            raise IntakeError(f"“{name}” has no record in row {row} to drop. The files or sheets are {known}.")
    return [_without_dropped(table, corrections) for table in tables]


def without_ids(tables: Sequence[Table], corrections: Corrections) -> Corrections:
    """The same corrections, but rows dropped by a rare value or an id go by their numbers, as a report lists these."""
    mended = [mend(table, corrections) for table in tables] if corrections.drop else []
    by_value, by_number = [], list(corrections.drop_row)
    for column, value in corrections.drop:
        rows = [(each.name, int(row)) for each in mended for row in each.places.number[_rows_with(each, column, value)]]
        values = sum(each[column].spellings for each in mended if each.find(column))
        if value and rows and (len(rows) < _FEWEST_SHARING or values > 2 * _FEWEST_SHARING * len(mended)):
            by_number += rows
        else:
            by_value.append((column, value))
    return replace(corrections, drop=tuple(by_value), drop_row=tuple(dict.fromkeys(by_number)))
