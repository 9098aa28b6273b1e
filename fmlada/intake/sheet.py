"""What every format is read into, and how it is gathered from rows of text or from typed columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from fmlada.arrays import Ints
from fmlada.intake import cells, names
from fmlada.intake.column import TEXT, Column
from fmlada.intake.layout import Layout


@dataclass(frozen=True)
class Sheet:
    name: str
    header: list[str]
    columns: list[Column]
    bounds: list[int]  # For each column, how many numbers were written with < or >.
    numbers: Ints  # Of the rows, from 1, as a spreadsheet shows them.
    notes: Sequence[str] = ()
    left_out: Sequence[tuple[str, int]] = ()


Sheets = Iterator[Sheet | None]


def _stored(array: pa.Array | pa.ChunkedArray) -> tuple[Column, int]:
    if array.type == pa.float64():
        return cells.read_numbers(np.asarray(array)), 0
    if pa.types.is_integer(array.type):
        return replace(cells.read_numbers(np.asarray(array, dtype=float)), written=array), 0
    # This takes in 32-bit floats, whose 0.7 would be 0.69999999 as a double.
    (column,), (bounds,) = cells.read_repetitive(pa.chunked_array(array.cast(TEXT)).combine_chunks(), ".", 1)
    return cells.with_negative_results(column), bounds


def sheet_of_columns(name: str, header: list[str], arrays: Iterable[pa.Array | pa.ChunkedArray]) -> Sheet | None:
    """For formats that store each column with its type."""
    read = [_stored(array) for array in arrays if len(array)]
    if not read:
        return None
    columns = [column for column, _ in read]
    return Sheet(name, header, columns, [bounds for _, bounds in read], np.arange(1, len(columns[0].missing) + 1))


class Gathering:
    """A sheet of text, read a block of rows at a time. Of a long one, measurements are kept as numbers alone."""

    def __init__(self, name: str, decimal: str | None) -> None:
        self.name, self.decimal, self.layout = name, decimal, Layout(name)
        self.measured: list[bool] = []  # Which columns had only plain decimal numbers in the latest rows.
        self._blocks: list[list[Column]] = []
        self._bounds: list[list[int]] = []

    def add_rows(self, rows: Iterable[list[str]], more: bool = False) -> None:
        """Rows of any kind: titles, the header, records, empty rows or totals."""
        text, header = self.layout.records(rows), self.layout.header
        if not len(text):
            return
        self.decimal = self.decimal or cells.decimal_mark(text, self.name)
        columns, bounds = cells.read_columns(text, self.decimal or ".", len(header))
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
        self._bounds.append(bounds)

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
        worded, bounds = cells.read_repetitive(text, self.decimal or ".", len(texts))
        of_kind = {
            True: ((Column(None, values, gaps), 0) for values, gaps in zip(numbers, np.isnan(numbers), strict=True)),
            False: zip(worded, bounds, strict=True),
        }
        read = [next(of_kind[measured]) for measured in self.measured]
        if not self.layout.accepts(columns := [column for column, _ in read]):
            return False
        self._blocks.append(columns)
        self._bounds.append([count for _, count in read])
        return True

    def finish(self) -> Sheet | None:
        if not self._blocks:
            return None
        used, parts = self.layout.used_columns(), list(zip(*self._blocks, strict=True))
        columns = [cells.with_negative_results(Column.stacked(parts[at])) for at in used]
        notes = [*self.layout.notes(), *(["read commas as decimal marks."] if self.decimal == "," else [])]
        header = [self.layout.header[at] for at in used]
        bounds, numbers = np.sum(self._bounds, axis=0)[used].tolist(), np.concatenate(self.layout.numbers)
        return Sheet(self.name, header, columns, bounds, numbers, notes, self.layout.left_out())
