"""Find the table in a sheet of cells: below any title, above any totals, and between empty rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fmlada.arrays import Bools, Ints
from fmlada.intake import limits
from fmlada.intake.cells import read_cells
from fmlada.intake.column import TEXT, Column
from fmlada.intake.errors import IntakeError, counted
from fmlada.intake.grid import Grid

_TOP, _BOTTOM = 30, 10  # How many rows are searched for the header, and for totals and notes.
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|mean|average|median|sd|count|min|max)\W*", re.IGNORECASE)


def _first_row(grid: Grid, top: Ints) -> tuple[int, bool]:
    """Where the table starts, and whether that row is a header: the wide row with most words above any number."""
    counts = grid.filled[top].sum(axis=1)
    wide = top[(2 * counts > counts.max()) | (grid.lengths[top] == grid.lengths[top].max()) & (counts > 2)]
    best, most = wide[0], -1
    for row in wide:
        cells = read_cells(grid.row(row), ".")
        words = cells.words.sum() + (cells.words.any() and not grid.filled[row, 0])  # Row names may have no heading.
        if words > most:
            best, most = row, words
        if not np.isnan(cells.numbers).all() and (most > 2 or 2 * words < grid.filled[row].sum()):
            break
    cells = read_cells(grid.row(best), ".")
    below = top[top > best]
    recurs = (cells.text[at] in grid.down(below, np.array([at])) for at in np.flatnonzero(cells.words))
    return int(best), bool(np.isnan(cells.numbers).all() or not all(recurs))


def _without_footer(grid: Grid, body: Ints, fewest: int) -> Ints:
    """Drop last rows that start with a word such as Total, or hold nothing but a sentence."""
    for _ in range(min(_BOTTOM, len(body) - fewest)):
        at = int(grid.filled[body[-1]].argmax())
        first = grid.row(body[-1])[at]
        is_note = grid.filled[body[-1]].sum() == 1 < grid.filled.shape[1] and " " in first.as_py()
        is_summary = _SUMMARY.fullmatch(first.as_py()) and first not in grid.down(body[:-1][-1000:], np.array([at]))
        if not (is_note or is_summary):
            break
        body = body[:-1]
    return body


class Layout:
    """Sorts the rows of one sheet, which may come in several blocks, into records and others."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.header: list[str] = []  # Empty until it is found. Its headings are empty if the sheet has none.
        self.seen = 0  # Rows so far, of any kind.
        self._above = self._first = self._records = self._repeats = self._empty = self._empty_at_end = 0
        self._footer: list[list[str]] = []  # The last rows so far. They are records after all if others follow.
        self._lengths: Counter[int] = Counter()
        self._filled: set[int] = set()
        self.numbers: list[Ints] = []  # The row number of each record, by block.

    def records(self, rows: Iterable[list[str]]) -> pa.Array:
        """The cells of the records among these rows, down one column after another."""
        grid, start = Grid.of_rows(chain(self._footer, rows), self.name), self.seen - len(self._footer)
        used = np.flatnonzero(grid.filled.any(axis=1))
        self._count(len(grid.lengths) - len(self._footer), used[len(self._footer) :] - len(self._footer))
        below = used if self.header or not len(used) else self._find_header(grid, used, start)
        body = _without_footer(grid, below, fewest=int(not self._records))
        self._footer = [grid.texts(row) for row in below[len(body) :]]
        repeats = self._repeating(grid, body)
        body, width = body[~repeats], len(self.header)
        is_shifted = len(body) and (grid.lengths[body] == width + 1).all() and grid.filled[body, width].all()
        if is_shifted and any(self.header) and not self._records:
            self.header, width = ["", *self.header], width + 1  # R leaves out the heading of its row names.
        if len(long := body[grid.filled[body, width:].any(axis=1)]):
            raise IntakeError(
                f"Row {start + long[0] + 1} of “{self.name}” has more cells than the {width} of row {self._first + 1}. "
                "Look for a missing heading, or a separator in a cell that has no quotation marks."
            )
        self._records, self._repeats = self._records + len(body), self._repeats + int(repeats.sum())
        self.numbers.append(start + body + 1)
        self._lengths.update(grid.lengths[body].tolist())
        self._filled.update(np.flatnonzero(grid.filled[body].any(axis=0)).tolist())
        return grid.down(body, np.arange(width)) if len(body) else pa.array([], TEXT)

    def accepts(self, columns: Sequence[Column]) -> bool:
        """Take a block of full rows as records, unless one of them may be empty, a header or a footer."""
        missing = np.array([column.missing for column in columns])
        repeats = (pc.index(columns[at].text, self.header[at]).as_py() >= 0 for at in self._telling_columns())
        if self._footer or missing.all(axis=0).any() or (any(self.header) and all(repeats)):
            return False
        first_in_last_row = columns[int(missing[:, -1].argmin())].text[-1].as_py()
        if _SUMMARY.fullmatch(first_in_last_row) or np.count_nonzero(~missing[:, -1]) == 1:
            return False
        self.numbers.append(self.seen + 1 + np.arange(missing.shape[1]))
        self._count(missing.shape[1], np.arange(missing.shape[1]))
        self._records += missing.shape[1]
        self._filled.update(np.flatnonzero(~missing.all(axis=1)).tolist())
        return True

    def used_columns(self) -> list[int]:
        return [at for at, heading in enumerate(self.header) if heading or at in self._filled]

    def left_out(self) -> list[tuple[str, int]]:
        return [("titles or headings", self._above + self._repeats), ("totals or notes", len(self._footer))]

    def notes(self) -> Iterator[str]:
        last = self.used_columns()[-1]
        changes = {
            "skipped {} above the table.": self._above,
            "skipped {} with nothing in them.": self._empty,
            "skipped {} of totals or notes below the table.": len(self._footer),
            "skipped {} repeating the header.": self._repeats,
            "found {} with too few cells, and read the last columns as missing.": sum(
                rows for length, rows in self._lengths.items() if length <= last
            ),
        }
        yield from (change.format(counted(count, "row")) for change, count in changes.items() if count)
        if not any(self.header):
            yield "found no header, so the columns are numbered."

    def _count(self, rows: int, used: Ints) -> None:
        """Empty rows count only between others."""
        self.seen += rows
        limits.check_shape(self.seen, len(self.header), f"“{self.name}”")
        if len(used):
            self._empty += used[-1] + 1 - len(used) + (self._empty_at_end if self.header else -used[0])
        self._empty_at_end = rows - 1 - used[-1] if len(used) else self._empty_at_end + rows

    def _find_header(self, grid: Grid, used: Ints, start: int) -> Ints:
        """Returns the rows below it."""
        first, has_header = _first_row(grid, used[:_TOP])
        self.header = [cell if has_header else "" for cell in grid.texts(first)]
        self._first, self._above = start + first, int((used < first).sum())
        return used[used >= first + has_header]

    def _telling_columns(self) -> list[int]:
        return [at for at, heading in enumerate(self.header) if heading][:5]

    def _repeating(self, grid: Grid, body: Ints) -> Bools:
        """The rows that repeat the header, as in files pasted one below another."""
        repeats = np.full(len(body), any(self.header))
        for at in self._telling_columns():
            same = pc.equal(grid.down(body, np.array([at])), self.header[at])
            repeats &= same.fill_null(False).to_numpy(zero_copy_only=False)
        return repeats
