"""Tell the rows of a sheet's table from its titles, headings and empty rows."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow.compute as pc

from fmlada.arrays import Bools, Ints
from fmlada.intake import limits
from fmlada.intake.column import Column
from fmlada.intake.errors import IntakeError, counted
from fmlada.intake.readers.grid import Grid
from fmlada.intake.readers.header import find_header
from fmlada.intake.table import NOTES, LeftOut


class Layout:
    """Sorts the rows of one sheet, which may come in several blocks."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.header: list[str] = []  # Empty until it is found. Its headings are empty if the sheet has none.
        self.seen = 0  # Rows so far, of any kind.
        self.numbers: list[Ints] = []  # For each block, the row numbers of the table's rows.
        self._heading_rows: list[list[str]] = []
        self._first = self._above = self._repeats = self._asides = 0
        self._lengths: Counter[int] = Counter()
        self._filled: set[int] = set()

    def table_rows(self, grid: Grid) -> Ints:
        body, start = np.flatnonzero(grid.filled.any(axis=1)), self.seen
        self._count(len(grid.lengths))
        if len(body) and not self.header:
            header = find_header(grid, body)
            self.header, self._heading_rows = header.names, [grid.texts(row) for row in header.rows]
            self._first = start + min(header.rows, default=header.body)
            self._above, body = int((body < header.body).sum()) - len(header.rows), body[body >= header.body]
        repeats = self._repeating(grid, body)
        body, width = body[~repeats], len(self.header)
        is_shifted = len(body) and (grid.lengths[body] == width + 1).all() and grid.filled[body, width].all()
        if is_shifted and any(self.header) and not self.numbers:
            self.header, width = ["", *self.header], width + 1  # R leaves out the heading of its row names.
        is_long = grid.filled[body, width:].any(axis=1)
        asides = is_long & (grid.comments[body] | ~grid.filled[body, :width].any(axis=1))
        if len(long := body[is_long & ~asides]):
            raise IntakeError(
                f"Row {start + long[0] + 1} of “{self.name}” has more cells than the {width} of row {self._first + 1}. "
                "Look for a missing heading, or a separator in a cell that has no quotation marks."
            )
        body = body[~asides]
        self._repeats, self._asides = self._repeats + int(repeats.sum()), self._asides + int(asides.sum())
        if len(body):
            self.numbers.append(start + body + 1)
        self._lengths.update(grid.lengths[body[grid.filled[body].sum(axis=1) > 1]].tolist())
        self._filled.update(np.flatnonzero(grid.filled[body].any(axis=0)).tolist())
        return body

    def accepts(self, columns: Sequence[Column]) -> bool:
        """Take a block of full rows as it is, unless one of them may be empty or repeat the header."""
        missing = np.array([column.missing for column in columns])
        may_repeat = (
            all(pc.index(columns[at].text, heading).as_py() >= 0 for at, heading in _telling(row))
            for row in self._heading_rows
        )
        if missing.all(axis=0).any() or any(may_repeat):
            return False
        self.numbers.append(self.seen + 1 + np.arange(missing.shape[1]))
        self._count(missing.shape[1])
        self._filled.update(np.flatnonzero(~missing.all(axis=1)).tolist())
        return True

    def used_columns(self) -> list[int]:
        return [at for at, heading in enumerate(self.header) if heading or at in self._filled]

    def left_out(self) -> list[LeftOut]:
        return [
            LeftOut("titles or comments above the table", self._above),
            LeftOut("repeats of the header", self._repeats),
            LeftOut(NOTES, self._asides),
        ]

    def notes(self) -> Iterator[str]:
        last = self.used_columns()[-1]
        if short := sum(rows for length, rows in self._lengths.items() if length <= last):
            yield f"found {counted(short, 'row')} with too few cells, and read the last columns as missing."
        if len(self._heading_rows) > 1:
            yield f"joined {len(self._heading_rows)} rows of headings into one name for each column."
        if not self._heading_rows:
            yield "found no header, so the columns are numbered."

    def _count(self, rows: int) -> None:
        self.seen += rows
        limits.check_shape(self.seen, len(self.header), f"“{self.name}”")

    def _repeating(self, grid: Grid, body: Ints) -> Bools:
        """The rows that repeat the header, as in files pasted one below another."""
        repeats = np.full(len(body), False)
        for row in self._heading_rows:
            same = [
                pc.equal(grid.down(body, np.array([at])), heading).fill_null(False) for at, heading in _telling(row)
            ]
            repeats |= np.all([each.to_numpy(zero_copy_only=False) for each in same], axis=0)
        return repeats


def _telling(row: list[str]) -> list[tuple[int, str]]:
    return [(at, heading) for at, heading in enumerate(row) if heading][:5]
