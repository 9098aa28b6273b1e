"""A site's rows, before the features are agreed."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fmlada._utils.text import counted, listed
from fmlada._utils.typing import Floats, Ints
from fmlada.alignment import people_with
from fmlada.intake.encoding import Input
from fmlada.intake.tables.column import Column, fold

PEOPLE_PER_FEATURE = 5  # For a summary without noise. With about as many patients as features, X'X is their rows.


@dataclass(frozen=True, eq=False)
class Rows:
    columns: dict[str, Column]  # By the plan's names.
    y: Floats
    patient: Ints  # From 0, with no gaps.

    @cached_property
    def first_rows(self) -> Ints:
        """One row for each patient."""
        return np.unique(self.patient, return_index=True)[1]

    def matrix(self, inputs: Sequence[Input]) -> Floats:
        return np.ascontiguousarray(np.vstack([each.encode(self.columns[each.column])[0] for each in inputs]).T)

    def too_small(self, inputs: Sequence[Input], min_cell: int, has_classes: bool) -> str | None:
        """Why these rows may not be summed without noise, if they may not."""
        X, patients = self.matrix(inputs), len(self.first_rows)
        features = int(np.sum(np.fmax.reduce(X) > np.fmin.reduce(X)))
        if patients < PEOPLE_PER_FEATURE * max(features, 2):
            needed = PEOPLE_PER_FEATURE * max(features, 2)
            return f"it has {counted(patients, 'patient')}, and needs {needed:,} for {counted(features, 'feature')}"
        if small := self.small_cells(inputs, min_cell, has_classes):
            return f"fewer than {min_cell} patients share a value, or a gap, in {listed(small)}"
        return None

    def small_cells(self, inputs: Sequence[Input], min_cell: int, has_classes: bool) -> list[str]:
        """The columns in which a few patients stand out: by a category, a gap, or not having the usual number."""

        def has_few(cells: np.ndarray) -> bool:
            people = people_with(cells.T, self.patient)
            return bool(np.any((people > 0) & (people < min_cell)))

        small = ["the outcome"] if has_classes and has_few(np.array([self.y > 0, self.y < 0])) else []
        for each in inputs:
            values = each.encode(self.columns[each.column])[0]
            known = ~np.isnan(values[0])
            if each.categories:
                cells = [*(values == 1), values.sum(axis=0) == 0]
            else:
                cells = [known & (values[0] != np.median(values[0, known]))] if known.any() else []
            small += [each.column] if has_few(np.array([known, ~known, *cells])) else []
        return small


@dataclass(frozen=True, eq=False)
class SiteData:
    # Noisy releases use these. Each row is read by the plan alone, so no patient changes how another is read.
    as_written: Rows
    # The work at home, and the opt-in, use these: without strays or guessed codes, and with copies grouped.
    tidied: Rows

    @cached_property
    def fingerprint(self) -> str:
        """It changes with any value, and with who is whom."""
        rows = self.as_written
        digest = hashlib.sha256(rows.y.tobytes() + rows.patient.astype(np.int64).tobytes())
        for column in rows.columns.values():
            digest.update(np.where(np.isnan(column.numbers), np.inf, column.numbers).tobytes())
            if column.words.any():
                digest.update(repr([fold(word) for word in column.text.filter(column.words).to_pylist()]).encode())
        return digest.hexdigest()
