"""Rows of cells as they stand in a file, before anything is known of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from fmlada._utils.typing import Bools, Floats, Ints
from fmlada.intake import limits
from fmlada.intake.tables.cells import starts, trimmed
from fmlada.intake.tables.column import TEXT

_BATCH = 200_000  # Cells held as Python strings at a time.


@dataclass(frozen=True)
class Grid:
    cells: pa.Array  # Trimmed text, along one row after another. Rows may differ in length.
    starts: Ints
    lengths: Ints
    typed: Floats | None = None  # For each cell of a workbook, the number that it stores; NaN if it is no number.

    @classmethod
    def of_rows(cls, rows: Iterable[list[str]], name: str) -> Self:
        parts, batch, lengths, width = [], [], [], 0
        for row in rows:
            batch += row
            lengths.append(len(row))
            if len(batch) > _BATCH or len(row) > width or len(lengths) > limits.ROWS.most:
                width = max(width, len(row))
                limits.check_shape(len(lengths), width, f"“{name}”")
                parts.append(trimmed(pa.array(batch, TEXT)))
                batch = []
        sizes = np.array(lengths, dtype=int)
        return cls(pa.concat_arrays([*parts, trimmed(pa.array(batch, TEXT))]), np.cumsum(sizes) - sizes, sizes)

    def row(self, index: int) -> pa.Array:
        return self.cells.slice(self.starts[index], self.lengths[index])

    def texts(self, index: int) -> list[str]:
        return [cell or "" for cell in self.row(index).to_pylist()]

    def down(self, rows: Ints, columns: Ints) -> pa.Array:
        """These cells, down one column after another."""
        beyond = columns[:, None] >= self.lengths[rows]
        return self.cells.take(pa.array((columns[:, None] + self.starts[rows]).ravel(), mask=beyond.ravel()))

    def typed_down(self, rows: Ints, width: int) -> Floats | None:
        """In the order of `down`. A workbook's rows all have one length."""
        return None if self.typed is None else self.typed[(np.arange(width)[:, None] + self.starts[rows]).ravel()]

    @cached_property
    def comments(self) -> Bools:
        """The rows that start with #."""
        return starts(self.down(np.arange(len(self.starts)), np.array([0])), "#")

    @cached_property
    def filled(self) -> Bools:
        filled = np.arange(self.lengths.max(initial=0)) < self.lengths[:, None]
        filled[filled.copy()] = self.cells.is_valid().to_numpy(zero_copy_only=False)
        return filled
