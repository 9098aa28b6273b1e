"""What every format is read into, and how it is gathered from rows of cells or from typed columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fmlada._utils.typing import Ints
from fmlada.intake import names
from fmlada.intake.readers.grid import Grid
from fmlada.intake.readers.layout import Layout
from fmlada.intake.tables import cells
from fmlada.intake.tables.column import TEXT, Column
from fmlada.intake.tables.table import LeftOut


@dataclass(frozen=True)
class Sheet:
    name: str
    header: list[str]
    columns: list[Column]
    numbers: Ints  # Of the rows, from 1, as a spreadsheet shows them.
    notes: Sequence[str] = ()
    left_out: Sequence[LeftOut] = ()
    hidden: bool = False


Sheets = Iterator[Sheet]


def _stored(array: pa.Array | pa.ChunkedArray, decimal: str | None, name: str) -> Column:
    if array.type == pa.float64():
        return cells.read_numbers(np.asarray(array))
    if pa.types.is_integer(array.type):
        return replace(cells.read_numbers(np.asarray(array, dtype=float)), written=array)
    # This takes in 32-bit floats, whose 0.7 would be 0.69999999 as a double.
    text = pa.chunked_array(array.cast(TEXT)).combine_chunks()
    is_number = pa.types.is_floating(array.type) or pa.types.is_decimal(array.type)
    decimal = "." if is_number else decimal or cells.decimal_mark(text.unique(), name)
    return cells.read_repetitive(text, decimal or ".", 1)[0]


def sheets_of_columns(
    name: str, header: list[str], arrays: Sequence[pa.Array | pa.ChunkedArray], decimal: str | None = None
) -> Sheets:
    """For formats that store each column with its type: one sheet, or none if there are no cells."""
    if arrays and (rows := len(arrays[0])):
        yield Sheet(name, header, [_stored(array, decimal, name) for array in arrays], np.arange(1, rows + 1))


class Gathering:
    """A sheet of cells, read a block of rows at a time. Of a long one, measurements are kept as numbers alone."""

    def __init__(self, name: str, decimal: str | None) -> None:
        self.name, self.decimal, self.layout = name, decimal, Layout(name)
        self.measured: list[bool] = []  # Which columns had only plain decimal numbers in the latest rows.
        self._blocks: list[list[Column]] = []

    def add_rows(self, grid: Grid, more: bool = False) -> None:
        """Rows of any kind: titles, the header, records or empty rows."""
        rows, header = self.layout.table_rows(grid), self.layout.header
        if not len(rows):
            return
        text, typed = grid.down(rows, np.arange(len(header))), grid.typed_down(rows, len(header))
        untyped = text if typed is None else pc.if_else(np.isnan(typed), text, None)
        self.decimal = self.decimal or cells.decimal_mark(untyped, self.name)
        read = cells.read_cells(untyped, self.decimal or ".")
        if typed is not None:
            stored = cells.read_numbers(typed)
            read = Column(text, np.where(stored.missing, read.numbers, typed), read.missing & stored.missing)
        columns = cells.split(read, len(header))
        if more or self._blocks:
            ids = set(names.named(header, names.SUBJECT, names.ID))  # The id 1.10 must not be copied as 1.1.
            plain = cells.plain_decimals(text, self.decimal or ".", len(header))
            self.measured = [
                bool(is_plain) and heading not in ids and not column.words.any()
                for is_plain, heading, column in zip(plain, header, columns, strict=True)
            ]
            columns = [
                replace(column, written=None if measured else column.text.dictionary_encode())
                for column, measured in zip(columns, self.measured, strict=True)
            ]
        self._blocks.append(columns)

    def add_regular(self, arrays: list[pa.Array]) -> bool:
        """Columns that are numbers if `measured`, and otherwise text. False if they must be read as rows instead."""
        pairs = list(zip(arrays, self.measured, strict=True))
        rows, texts = len(arrays[0]), [array for array, measured in pairs if not measured]
        # These stay in Arrow's memory, which goes back to the system once the blocks are joined. NumPy's would not.
        numbers = pa.chunked_array([array for array, measured in pairs if measured], pa.float64()).combine_chunks()
        numbers, text = (
            numbers.fill_null(np.nan).to_numpy().reshape(-1, rows),
            pa.chunked_array(texts, TEXT).combine_chunks(),
        )
        unsettled = self.decimal is None and cells.has(text, ",").any()
        if unsettled or (np.abs(numbers) >= cells.LARGEST).any():
            return False
        measurements = (Column(None, values, gaps) for values, gaps in zip(numbers, np.isnan(numbers), strict=True))
        others = iter(cells.read_repetitive(text, self.decimal or ".", len(texts)))
        columns = [next(measurements if measured else others) for measured in self.measured]
        if not self.layout.accepts(columns):
            return False
        self._blocks.append(columns)
        return True

    def finish(self) -> Sheet | None:
        if not self._blocks:
            return None
        used, parts = self.layout.used_columns(), list(zip(*self._blocks, strict=True))
        notes = [*self.layout.notes(), *(["read commas as decimal marks."] if self.decimal == "," else [])]
        header, columns = [self.layout.header[at] for at in used], [Column.stacked(parts[at]) for at in used]
        return Sheet(self.name, header, columns, np.concatenate(self.layout.numbers), notes, self.layout.left_out())
