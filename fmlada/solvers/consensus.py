"""The coordinator's half of ADMM, on the split G = Z. It sees no rows, only what the tasks' steps return.

The iteration moves one point, V = Z + multipliers / stiffness, which can be extrapolated. Z is the row-wise proximal
map of V. The pull on each weight is `stiffness` times its curvature, so neither a column's units nor a site's size
slows it down.

For p < 1 it goes on from a rough p = 1 solution, and is not monotone. It may even cycle, so after `PATIENCE`
rounds each row's penalty is replaced by its tangent, renewed until the two agree.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from fmlada.arrays import Floats
from fmlada.maths.penalty import Penalty, row_sizes
from fmlada.maths.prox import prox
from fmlada.solvers.anderson import DEPTH, extrapolate, new_history

TOLERANCE = 1e-12
PATIENCE = 60
_WARM_ENOUGH = 1e-5
_BURST = 20  # Most rounds between changes of stiffness or tangent.


class Proposal(NamedTuple):
    """What the tasks are asked next, and where the fit stands."""

    anchors: Floats  # (features, tasks): each task answers its column with `task_step`.
    stiffness: float
    Z: Floats  # The model so far.
    error: float  # How far the tasks were from Z, as a share of the labels' energy. Infinite while warming up.
    warming_up: bool


Rounds = Generator[Proposal, Floats, None]  # Is sent the tasks' answers, as (features, tasks).


class Consensus:
    """`steady` is False if the loss will change between rounds, as it does with rotation."""

    def __init__(self, curvature: Floats, energy: float, steady: bool = True) -> None:
        self._curvature, self._scale, self._energy = curvature, np.sqrt(curvature), energy
        self._V = self._Z = np.zeros_like(curvature)
        self._stiffness, self._error, self._steady, self._warming_up = 1.0, np.inf, steady, False

    def _burst(self, penalty: Penalty, length: int, discount: Floats | None = None) -> Rounds:
        """With a `discount`, row j's penalty is a tangent, and counts 1 / discount[j] times."""
        curvature = self._stiffness * self._curvature * (1.0 if discount is None else discount[:, None])
        history, count, errors = new_history(self._V.size, self._V.size), 0, [np.inf]
        V, extrapolated = self._V, False
        for _ in range(length):
            Z = prox(curvature * V, curvature, penalty)
            reported = np.inf if self._warming_up else self._error
            G = yield Proposal(2 * Z - V, self._stiffness, self._Z, reported, self._warming_up)
            step = (self._scale * (G - Z)).ravel()
            error = max(self._stiffness, 1.0) ** 2 * float(step @ step) / self._energy
            if extrapolated and error > errors[-1]:  # The extrapolation overshot.
                V, count, extrapolated = self._V, 0, False
                continue
            if penalty.p < 1.0 and (Z.any(axis=1) != self._Z.any(axis=1)).any():
                count = 0  # The map jumped, so the steps before say nothing of the next.
            errors.append(error)
            # Only a fresh tangent tells how far the real problem is from solved.
            self._Z, self._V, self._error = Z, V + G - Z, error if discount is None else errors[1]
            if error <= (_WARM_ENOUGH * self._warming_up if discount is None else errors[1] / 100):
                return
            history.steps[count % DEPTH], history.ends[count % DEPTH] = step, self._V.ravel()
            count, before, V = count + 1, V, self._V.copy()
            extrapolated = (self._steady or self._warming_up) and extrapolate(history, count, V.reshape(-1))
            if extrapolated and penalty.p < 1.0 and (self._scale * (V - before)).ravel() @ step < 0:
                V, extrapolated = self._V, False  # A fixed point that lies behind is a saddle.

    def _stiffen(self, stiffness: float) -> None:
        self._V = self._Z + (self._V - self._Z) * (self._stiffness / stiffness)
        self._stiffness = stiffness

    def _rebalance(self) -> None:
        """Choose the stiffness at which Z and the scaled multipliers are of a size."""
        if (size := np.linalg.norm(self._scale * self._Z)) > 0:
            wanted = 1.5 * self._stiffness * np.linalg.norm(self._scale * (self._V - self._Z)) / size
            self._stiffen(float(np.clip(wanted, max(self._stiffness / 10, 1e-6), 10.0)))

    def rounds(self, penalty: Penalty, convex_lam: float) -> Rounds:
        """Without end: the caller stops when the error is small enough. `convex_lam` is for the p = 1 stage."""
        p, lam, sharing = penalty
        self._warming_up = p < 1.0 or not self._steady
        self._Z = yield Proposal(self._Z, 1.0, self._Z, np.inf, self._warming_up)  # Each task's own ridge fit.
        self._V = 2 * self._Z
        while not self._warming_up or self._error > _WARM_ENOUGH:
            yield from self._burst(Penalty(1.0, convex_lam, sharing), _BURST)
            self._rebalance()
        self._stiffen(1.0)
        self._error, self._warming_up = np.inf, False
        yield from self._burst(penalty, PATIENCE)
        while True:
            yield from self._burst(Penalty(1.0, lam, sharing), _BURST, row_sizes(self._Z, sharing) ** (1 - p) / p)
            if self._steady:
                self._rebalance()
