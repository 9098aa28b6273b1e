"""The alternating direction method of multipliers, on the split G = Z.

Each task solves a ridge system pulled toward Z, from a cached factorisation; Z is the row-wise proximal map;
then the multipliers step. The pull on each weight is `stiffness` times its curvature, so neither a column's
units nor a site's size slows it down.

For p < 1 it goes on from a p = 1 solution, and is not monotone. It may even cycle, so after `PATIENCE`
iterations each row's penalty is replaced by its tangent, renewed until the two agree.
"""

from collections.abc import Iterator

import numpy as np

from fmlada.arrays import Floats
from fmlada.maths.penalty import Penalty, row_sizes
from fmlada.maths.problem import pulls_of, state_of
from fmlada.maths.prox import prox
from fmlada.maths.rotation import turned_problem
from fmlada.solvers.anderson import DEPTH, extrapolate, new_history
from fmlada.solvers.job import Job, Step, convex_lams
from fmlada.solvers.ridge import Spectrum, ridge_start, spectra

TOLERANCE = 1e-12
PATIENCE = 200
_BURST = 20  # Iterations between changes of stiffness or tangent.


def _task_step(factor: Spectrum, pull: Floats, anchor: Floats, stiffness: float) -> Floats:
    """Minimise one task's loss plus stiffness / 2 * sum_j curvature_j (g_j - anchor_j)^2."""
    unit, basis, values = factor
    scaled = np.divide(anchor, unit, out=np.zeros_like(anchor), where=unit > 0)
    correction = ((pull * unit) @ basis - values * (scaled @ basis)) / (values + stiffness)
    return anchor + unit * (basis @ correction)


class _Split:
    """The iteration moves one point, V = Z + multipliers / stiffness, which can be extrapolated."""

    def __init__(self, job: Job, factors: list[Spectrum], Z: Floats, rotation: float) -> None:
        self.problem, self.factors, self.rotation = job.problem, factors, rotation
        self.scale, self.stiffness = np.sqrt(job.problem.curvature), 1.0
        gradient = pulls_of(job.problem, state_of(job.problem, Z))
        self.Z, self.V = Z, Z + gradient * np.column_stack([factor.unit for factor in factors]) ** 2

    def _advance(self, V: Floats, penalty: Penalty, discount: Floats) -> tuple[Floats, Floats]:
        """Z and G from V. Row j's penalty counts 1 / discount[j] times."""
        curvature = self.stiffness * self.problem.curvature * discount[:, None]
        Z = prox(curvature * V, curvature, penalty)
        turned = turned_problem(self.problem, Z, self.rotation) if self.rotation else self.problem
        tasks = zip(self.factors, pulls_of(turned, turned.target).T, (2 * Z - V).T, strict=True)
        return Z, np.column_stack([_task_step(*task, self.stiffness) for task in tasks])

    def burst(self, penalty: Penalty, discount: Floats, length: int) -> Iterator[bool]:
        """Iterate until G and Z agree, and yield whether they do."""
        history, count = new_history(self.V.size, self.V.size), 0
        V, last_mismatch, extrapolated = self.V, np.inf, False
        for _ in range(length):
            Z, G = self._advance(V, penalty, discount)
            step = (self.scale * (G - Z)).ravel()
            if extrapolated and step @ step > last_mismatch:  # The extrapolation overshot.
                V, count, extrapolated = self.V, 0, False
                yield False
                continue
            self.Z, self.V, last_mismatch = Z, V + G - Z, float(step @ step)
            agreed = max(self.stiffness, 1.0) ** 2 * last_mismatch <= TOLERANCE * self.problem.energy.sum()
            yield bool(agreed)
            if agreed:
                return
            history.steps[count % DEPTH], history.ends[count % DEPTH] = step, self.V.ravel()
            count, V = count + 1, self.V.copy()
            if penalty.p == 1.0 and not self.rotation:  # Elsewhere it would be drawn to saddle points too.
                extrapolated = extrapolate(history, count, V.reshape(-1))

    def rebalance(self) -> None:
        """Choose the stiffness at which Z and the scaled multipliers are of a size."""
        size, excess = np.linalg.norm(self.scale * self.Z), self.V - self.Z
        if size > 0 and not self.rotation:
            wanted = 1.5 * self.stiffness * np.linalg.norm(self.scale * excess) / size
            wanted = np.clip(wanted, max(self.stiffness / 10, 1e-6), 10.0)
            self.V, self.stiffness = self.Z + excess * (self.stiffness / wanted), float(wanted)


def _verdicts(split: _Split, penalty: Penalty) -> Iterator[bool]:
    """Iterate without end, and yield whether the split has converged."""
    p, lam, sharing = penalty
    if p < 1.0:
        yield from split.burst(penalty, np.ones(len(split.Z)), PATIENCE)
    while True:
        discount = row_sizes(split.Z, sharing) ** (1 - p) / p
        for age, agreed in enumerate(split.burst(Penalty(1.0, lam, sharing), discount, _BURST)):
            yield agreed and (p == 1.0 or age == 0)
        split.rebalance()


def iterate(job: Job) -> Iterator[Step]:
    problem, (p, lam, sharing) = job.problem, job.penalty
    factors, Z = spectra(problem), ridge_start(problem)
    yield Step(Z, False, p < 1.0)
    stages = [(Penalty(1.0, convex_lams(problem, p, sharing, np.array([lam]))[0], sharing), 0.0)]
    if p < 1.0 or job.rotation > 0.0:
        stages.append((job.penalty, job.rotation))
    for penalty, rotation in stages:
        split = _Split(job, factors, Z, rotation)
        for _, converged in zip(range(job.max_iter), _verdicts(split, penalty), strict=False):
            Z = split.Z
            yield Step(Z, converged, penalty.p != p)
            if converged:
                break
