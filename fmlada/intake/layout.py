"""Find the table in a sheet of cells: below any title, above any totals, and between empty rows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fmlada.arrays import Bools, Ints
from fmlada.intake import limits
from fmlada.intake.cells import read_cells, trimmed
from fmlada.intake.column import TEXT
from fmlada.intake.errors import IntakeError, counted

_TOP, _BOTTOM = 30, 10  # How many rows are searched for the header, and for totals and notes.
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|mean|average|median|sd|count|min|max)\W*", re.IGNORECASE)
_BATCH = 200_000  # Cells held as Python strings at a time.


@dataclass(frozen=True)
class Sheet:
    """What every format is read into."""

    name: str
    header: list[str]
    cells: pa.Array  # Trimmed text, down one column after another.
    notes: Sequence[str] = ()
    decimal: str | None = None  # Set if the format stores numbers as numbers.


@dataclass(frozen=True)
class _Grid:
    cells: pa.Array  # Along one row after another. Rows may differ in length.
    starts: Ints
    lengths: Ints

    def row(self, index: int) -> pa.Array:
        return self.cells.slice(self.starts[index], self.lengths[index])

    def down(self, rows: Ints, columns: Ints) -> pa.Array:
        beyond = columns[:, None] >= self.lengths[rows]
        return self.cells.take(pa.array((columns[:, None] + self.starts[rows]).ravel(), mask=beyond.ravel()))

    def filled(self) -> Bools:
        filled = np.arange(self.lengths.max(initial=0)) < self.lengths[:, None]
        filled[filled.copy()] = self.cells.is_valid().to_numpy(zero_copy_only=False)
        return filled


def _grid(rows: Iterable[list[str]], name: str) -> _Grid:
    parts, batch, lengths, width = [], [], [], 0
    for row in rows:
        batch += row
        lengths.append(len(row))
        if len(batch) > _BATCH or len(row) > width or len(lengths) > limits.ROWS.most:
            width = max(width, len(row))
            limits.check_shape(len(lengths), width, f"“{name}”")
            parts.append(trimmed(pa.array(batch, TEXT)))
            batch = []
    limits.check_shape(len(lengths), width, f"“{name}”")
    sizes = np.array(lengths, dtype=int)
    return _Grid(pa.concat_arrays([*parts, trimmed(pa.array(batch, TEXT))]), np.cumsum(sizes) - sizes, sizes)


def _first_row(grid: _Grid, top: Ints, filled: Bools) -> tuple[int, bool]:
    """Where the table starts, and whether that row is a header: the wide row with most words above any number."""
    counts = filled[top].sum(axis=1)
    wide = top[(2 * counts > counts.max()) | (grid.lengths[top] == grid.lengths[top].max()) & (counts > 2)]
    best, most = wide[0], -1
    for row in wide:
        cells = read_cells(grid.row(row), ".")
        words = cells.words.sum() + (cells.words.any() and not filled[row, 0])  # Row names often have no heading.
        if words > most:
            best, most = row, words
        if not np.isnan(cells.numbers).all() and (most > 2 or 2 * words < filled[row].sum()):
            break
    cells = read_cells(grid.row(best), ".")
    below = top[top > best]
    recurs = (cells.text[at] in grid.down(below, np.array([at])) for at in np.flatnonzero(cells.words))
    return int(best), bool(np.isnan(cells.numbers).all() or not all(recurs))


def _without_footer(grid: _Grid, body: Ints, filled: Bools) -> Ints:
    """Drop last rows that start with a word such as Total, or hold nothing but a sentence."""
    for _ in range(min(_BOTTOM, len(body) - 1)):
        at = int(filled[body[-1]].argmax())
        first = grid.row(body[-1])[at]
        is_note = filled[body[-1]].sum() == 1 < filled.shape[1] and " " in first.as_py()
        is_summary = _SUMMARY.fullmatch(first.as_py()) and first not in grid.down(body[:-1][-1000:], np.array([at]))
        if not (is_note or is_summary):
            break
        body = body[:-1]
    return body


def _repeats(grid: _Grid, body: Ints, header: list[str]) -> Bools:
    """The rows that repeat the header, as in files pasted one below another."""
    repeats = np.full(len(body), True)
    for at in [at for at, name in enumerate(header) if name][:5]:
        same = pc.equal(grid.down(body, np.array([at])), header[at])
        repeats &= same.fill_null(False).to_numpy(zero_copy_only=False)
    return repeats & any(header)


def sheet_of_rows(name: str, rows: Iterable[list[str]]) -> Sheet | None:
    """The table in these rows, or None if there is none."""
    grid = _grid(rows, name)
    filled = grid.filled()
    used = np.flatnonzero(filled.any(axis=1))
    if not len(used):
        return None
    first, has_header = _first_row(grid, used[:_TOP], filled)
    below = used[used >= first + has_header]
    header = [(has_header and cell) or "" for cell in grid.row(first).to_pylist()]
    body = _without_footer(grid, below, filled)
    footers, repeats = len(below) - len(body), _repeats(grid, body, header)
    body = body[~repeats]
    if not len(body):
        return None
    if has_header and (grid.lengths[body] == len(header) + 1).all() and filled[body, len(header)].all():
        header = ["", *header]  # R leaves out the heading of its row names.
    if len(long := body[filled[body, len(header) :].any(axis=1)]):
        raise IntakeError(
            f"Row {long[0] + 1} of “{name}” has more cells than the {len(header)} of row {first + 1}. "
            "Look for a missing heading, or a separator in a cell that has no quotation marks."
        )
    columns = np.flatnonzero(filled[body, : len(header)].any(axis=0) | np.array([bool(cell) for cell in header]))
    changes = {
        "skipped {} above the table.": (used < first).sum(),
        "skipped {} with nothing in them.": used[-1] - used[0] + 1 - len(used),
        "skipped {} of totals or notes below the table.": footers,
        "skipped {} repeating the header.": repeats.sum(),
        "found {} with too few cells, and read the last columns as missing.": (grid.lengths[body] <= columns[-1]).sum(),
    }
    notes = [change.format(counted(count, "row")) for change, count in changes.items() if count]
    notes += [] if has_header else ["found no header, so the columns are numbered."]
    return Sheet(name, [header[at] for at in columns], grid.down(body, columns), notes)
