"""The one result type of all solvers."""

from dataclasses import dataclass

import numpy as np

from fmlada.arrays import Floats
from fmlada.solvers.run import Snapshot


@dataclass(frozen=True, eq=False)
class Solution:
    """A fitted G, with the unsmoothed objective of every iteration. Iteration 0 is the start."""

    G: Floats
    lam: float
    loss: Floats
    penalty: Floats
    converged: bool
    warm_up: int  # How many leading iterations belong to the p = 1 stage of a fit with p < 1.
    snapshots: list[Snapshot]  # Empty unless a trace was asked for.

    @property
    def objective(self) -> Floats:
        return self.loss + self.penalty

    @property
    def iterations(self) -> int:
        return len(self.loss) - 1

    def iterate(self, iteration: int) -> Floats:
        """G as it stood after an iteration of a traced fit."""
        rows, weights = self.snapshots[iteration]
        G = np.zeros_like(self.G)
        G[rows] = weights
        return G
