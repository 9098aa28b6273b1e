"""ADMM on the split G = Z. Its coordinator, `Consensus`, sees no rows, only the tasks' `local_update`.

The iteration moves one point, V = Z + multipliers / rho, which can be extrapolated. Z is the row-wise proximal
map of V. Each weight's augmented term is `rho` times its curvature, so neither a column's units nor a site's size
slows it down.

For p < 1 it goes on from a rough p = 1 solution, and is not monotone. It may even cycle, so after `PATIENCE`
rounds each row's penalty is replaced by its tangent, renewed until the two agree.
"""

from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.datafits.quadratic import neg_gradient
from fmlada.datafits.rotation import RotatedLoss
from fmlada.penalties.l2p import L2p, convex_lams, prox_rows, row_sizes
from fmlada.solvers.anderson import DEPTH, extrapolate, new_history
from fmlada.solvers.base import Problem, Step
from fmlada.solvers.ridge import local_update, spectra

TOLERANCE = 1e-12
PATIENCE = 60
_WARM_ENOUGH = 1e-5
_BURST = 20  # Most rounds between changes of rho or tangent.


class Proposal(NamedTuple):
    """What the tasks are asked next, and where the fit stands."""

    anchors: Floats  # (features, tasks): each task answers its column with `local_update`.
    rho: float
    Z: Floats  # The model so far.
    error: float  # How far the tasks were from Z, as a share of the labels' y'y. Infinite while warming up.
    warming_up: bool


Rounds = Generator[Proposal, Floats, None]  # Is sent the tasks' answers, as (features, tasks).


class Consensus:
    """`steady` is False if the loss will change between rounds, as it does with rotation."""

    def __init__(self, curvature: Floats, yty: float, steady: bool = True) -> None:
        self._curvature, self._scale, self._yty = curvature, np.sqrt(curvature), yty
        self._V = self._Z = np.zeros_like(curvature)
        self._rho, self._error, self._steady, self._warming_up = 1.0, np.inf, steady, False

    def _burst(self, penalty: L2p, length: int, discount: Floats | None = None) -> Rounds:
        """With a `discount`, row j's penalty is a tangent, and counts 1 / discount[j] times."""
        curvature = self._rho * self._curvature * (1.0 if discount is None else discount[:, None])
        history, count, errors = new_history(self._V.size, self._V.size), 0, [np.inf]
        V, extrapolated = self._V, False
        for _ in range(length):
            Z = prox_rows(curvature * V, curvature, penalty)
            reported = np.inf if self._warming_up else self._error
            G = yield Proposal(2 * Z - V, self._rho, self._Z, reported, self._warming_up)
            step = (self._scale * (G - Z)).ravel()
            error = max(self._rho, 1.0) ** 2 * float(step @ step) / self._yty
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

    def _set_rho(self, rho: float) -> None:
        self._V = self._Z + (self._V - self._Z) * (self._rho / rho)
        self._rho = rho

    def _rebalance(self) -> None:
        """Choose the rho at which Z and the scaled multipliers are of a size."""
        if (size := np.linalg.norm(self._scale * self._Z)) > 0:
            wanted = 1.5 * self._rho * np.linalg.norm(self._scale * (self._V - self._Z)) / size
            self._set_rho(float(np.clip(wanted, max(self._rho / 10, 1e-6), 10.0)))

    def rounds(self, penalty: L2p, convex_lam: float) -> Rounds:
        """Without end: the caller stops when the error is small enough. `convex_lam` is for the p = 1 stage."""
        p, lam, sharing = penalty
        self._warming_up = p < 1.0 or not self._steady
        self._Z = yield Proposal(self._Z, 1.0, self._Z, np.inf, self._warming_up)  # Each task's own ridge fit.
        self._V = 2 * self._Z
        while not self._warming_up or self._error > _WARM_ENOUGH:
            yield from self._burst(L2p(1.0, convex_lam, sharing), _BURST)
            self._rebalance()
        self._set_rho(1.0)
        self._error, self._warming_up = np.inf, False
        yield from self._burst(penalty, PATIENCE)
        while True:
            yield from self._burst(L2p(1.0, lam, sharing), _BURST, row_sizes(self._Z, sharing) ** (1 - p) / p)
            if self._steady:
                self._rebalance()


def iterate(problem: Problem) -> Iterator[Step]:
    quadratic, (p, lam, sharing) = problem.datafit.at_zero, problem.l2p
    factors, neg_grads = spectra(quadratic), neg_gradient(quadratic, quadratic.target)
    convex_lam = convex_lams(quadratic, p, sharing, np.array([lam]))[0]
    rotates = isinstance(problem.datafit, RotatedLoss)
    rounds = Consensus(quadratic.curvature, quadratic.yty.sum(), not rotates).rounds(problem.l2p, convex_lam)
    asked = next(rounds)
    for _ in range(problem.max_iter + 1):
        if rotates and not asked.warming_up:
            rotated = problem.datafit.quadratic(asked.Z)
            neg_grads = neg_gradient(rotated, rotated.target)
        tasks = zip(factors, neg_grads.T, asked.anchors.T, strict=True)
        answered, asked = asked, rounds.send(np.column_stack([local_update(*task, asked.rho) for task in tasks]))
        yield Step(asked.Z, asked.error <= TOLERANCE, answered.warming_up and p < 1.0)
        if asked.error <= TOLERANCE:
            return
