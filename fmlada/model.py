"""A fitted model: an alignment and one linear rule per task."""

from dataclasses import dataclass

import numpy as np

from fmlada.alignment import Alignment
from fmlada.arrays import Floats, Ints
from fmlada.data.study import rows_of_each


@dataclass(frozen=True, eq=False)
class Model:
    alignment: Alignment
    G: Floats  # (features, tasks), on aligned features
    intercept: Floats  # (tasks,)

    def scores(self, X: Floats, task: Ints) -> Floats:
        """Score raw rows, each by the rule of its task."""
        scores = np.empty(len(X))
        for m, rows in enumerate(rows_of_each(task, len(self.intercept))):
            scores[rows] = self.alignment.apply(X, m, rows) @ self.G[:, m] + self.intercept[m]
        return scores

    def scores_by_every_task(self, X: Floats) -> Floats:
        """(rows, tasks)"""
        return np.column_stack([self.alignment.apply(X, m) @ g for m, g in enumerate(self.G.T)]) + self.intercept
