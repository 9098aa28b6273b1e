"""Tell the rows of a sheet's table from its titles, headings and empty rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from fmlada._utils.text import counted
from fmlada._utils.typing import Bools, Ints
from fmlada.intake import limits
from fmlada.intake.errors import IntakeError
from fmlada.intake.readers.grid import Grid
from fmlada.intake.tables.cells import among, read_cells
from fmlada.intake.tables.column import Column
from fmlada.intake.tables.table import GROUP_JOINT, NOTES, LeftOut

_TOP = 30  # How many rows are searched, besides comment lines;
_CELLS = 100_000  # fewer if they would have more cells than this.


@dataclass(frozen=True)
class Header:
    names: list[str]  # All empty if the table has no header.
    rows: list[int]  # Those that the names are made from.
    body: int  # The first row below them.


class _Top:
    """The first rows of a sheet, as matrices."""

    def __init__(self, grid: Grid, rows: Ints) -> None:
        width = grid.filled.shape[1]
        cells = read_cells(grid.down(rows, np.arange(width)), ".")
        self.codes: Ints = pc.dictionary_encode(cells.text).indices.fill_null(-1).to_numpy().reshape(width, -1).T
        words = cells.words | among(cells.text, ["Na"])  # Sodium, which among records would be a gap.
        self.words, self.numbers = (each.reshape(width, -1).T for each in (words, ~np.isnan(cells.numbers)))
        self.filled, self.lengths = grid.filled[rows], grid.lengths[rows]

    def new_words(self, row: int) -> Bools:
        """The words that do not come again further down their column, except in a copy of the whole row."""
        same = self.codes[row + 1 :] == self.codes[row]
        return np.asarray(self.words[row] & ~same[~same.all(axis=1)].any(axis=0))

    def main_row(self, first_is_comment: bool) -> int:
        """Of the wide rows down to the first with numbers, the one with most new words."""
        counts = self.filled.sum(axis=1)
        wide = (2 * counts > counts.max()) | (self.lengths == self.lengths.max()) & (counts > 2)
        wide[0] &= not (first_is_comment and self.numbers[0].any() and wide[1:].any())
        if len(wide) > 2 and not self.words[0].any() and self.words[1].sum() > 2 and not self.numbers[1].any():
            wide[0] = not wide[1]  # It numbers the columns.
        best, most = 0, -1.0
        for row in np.flatnonzero(wide).tolist():
            words = self.words[row].sum() + (self.words[row].any() and not self.filled[row, 0])  # Row names have none.
            is_record = self.numbers[row].any()
            score = words - (self.words[row] & ~self.new_words(row)).sum() * is_record
            score -= 0.5 * (first_is_comment and row == 0)
            if score > most:
                best, most = row, score
            if is_record and (most > 2 or 2 * words < counts[row]):
                break
        return best

    def flaws(self, first: int, last: int) -> int:
        """How many columns these rows leave with no name of their own."""
        codes = self.codes[first : last + 1].copy()
        codes[:-1] = _spread(codes)[:-1]
        if first:
            codes[:, (self.codes[first - 1 : last + 1] == self.codes[first - 1]).all(axis=0)] = -1  # Merged from above.
        used = codes[:, self.filled[last + 1 :].any(axis=0)]
        return used.shape[1] - np.unique(used[:, (used >= 0).any(axis=0)], axis=1).shape[1]

    def heads_groups(self, row: int) -> bool:
        """Unlike a title, which starts at the left and stands alone, or a row that numbers the columns."""
        filled = np.flatnonzero(self.filled[row])
        is_numbering = not self.words[row].any() and (np.diff(filled) == 1).any()
        return bool(filled[-1] > 0 and not is_numbering)

    def divides_groups(self, row: int) -> bool:
        """Whether a row names the columns under a heading that spans several, and is no record."""
        above, own, below = self.codes[row - 1], self.codes[row], slice(row + 1, None)
        continues = ((above < 0) | (above == np.append(-2, above[:-1]))) & self.filled[below].any(axis=0)
        continues[: (above >= 0).argmax()] = False
        spans = continues | np.append(continues[1:], False)
        if not self.filled[row, continues].any() or self.numbers[row, ~spans].any():
            return False
        has_numbers = 2 * self.numbers[below].sum(axis=0) > self.filled[below].sum(axis=0)
        is_left_open = ((own < 0) | (own == above)) & self.filled[below].all(axis=0) & ~spans
        return bool((self.words[row] & has_numbers).any() or is_left_open.any())


def _spread(codes: Ints) -> Ints:
    """A group's heading reaches to the right, as far as the next heading in its row or in one above."""
    starts = np.logical_or.accumulate(codes >= 0, axis=0)
    nearest = np.maximum.accumulate(np.where(starts, np.arange(codes.shape[1]), 0), axis=1)
    return np.take_along_axis(codes, nearest, axis=1)


def _names(grid: Grid, rows: Ints, codes: Ints) -> list[str]:
    text = {
        code: cell
        for row, own in zip(rows, codes, strict=True)
        for code, cell in zip(own, grid.texts(row), strict=False)
    }
    parts = np.vstack([_spread(codes)[:-1], codes[-1]])
    has_own = codes.max(axis=0) >= 0
    return [
        GROUP_JOINT.join(text[code] for code in dict.fromkeys(column) if code >= 0 and named)
        for column, named in zip(parts.T[: grid.lengths[rows].max()], has_own, strict=False)
    ]


def find_header(grid: Grid, used: Ints) -> Header:
    """Rows of headings next to the main one are joined to it for as long as that gives more columns a name."""
    comments = int(grid.comments[used].argmin())  # The last of them may be the header, as in `#id`.
    rows = used[max(comments - 1, 0) :][: np.clip(_CELLS // grid.filled.shape[1], 10, _TOP) + 1]
    top = _Top(grid, rows)
    first = last = top.main_row(first_is_comment=comments > 0)
    if top.numbers[first].any() and not top.new_words(first).any():
        return Header([""] * grid.lengths[rows[first]], [], int(rows[first]))
    adjacent = np.diff(rows) == 1
    while last + 2 < len(rows) and adjacent[last] and top.divides_groups(last + 1):
        last += 1
    while first > (comments > 0) and adjacent[first - 1] and top.heads_groups(first - 1):
        if top.flaws(first - 1, last) >= top.flaws(first, last):
            break
        first -= 1
    own = rows[first : last + 1]
    names = _names(grid, own, top.codes[first : last + 1]) if last > first else grid.texts(own[0])
    return Header(names, own.tolist(), int(own[-1]) + 1)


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
