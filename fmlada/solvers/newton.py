"""Logistic loss on the kernels of `descent`: fit the local square loss, and repeat from the answer."""

from collections.abc import Iterator, Sequence

import numpy as np

from fmlada.arrays import Bools, Floats
from fmlada.maths.logistic import Logistic
from fmlada.maths.penalty import Penalty, penalty_value
from fmlada.maths.problem import Problem
from fmlada.solvers.descent import TOLERANCE, run_from
from fmlada.solvers.job import MAX_ITER, Job, Step, convex_lams
from fmlada.solvers.ridge import ridge_start

_PATH_TOLERANCE = 1e-7
_PATH_STEPS = 25  # More are needed only where classes are separated, and those fits are never the best.
_INNER_SWEEPS = 200  # The approximation is soon replaced, so it need not be solved to the end.
_NEAR = 1e-3
_DAMPINGS = (0.0, 0.01, 0.1, 1.0)  # Tried in turn until the objective falls; the last cannot raise it.


def _steps(loss: Logistic, penalty: Penalty, G: Floats, tol: float, max_iter: int) -> Iterator[Step]:
    odds = loss.log_odds(G)
    value = loss.value(odds) + penalty_value(penalty, G)
    yield Step(G)
    gain = np.inf  # Of the last step, as a share of the objective.
    for _ in range(max_iter):
        # In the middle of a descent the approximation is about to move, so neither a search nor precision pays.
        before, near = value, gain < _NEAR
        search, inner_tol = penalty.p < 1 and (near or gain == np.inf), tol if near else max(tol, 1e-6)
        for damping in _DAMPINGS:
            trial = G.copy()
            run_from(
                loss.quadratic(odds, damping), penalty, trial, bool(search and G.any()), inner_tol, _INNER_SWEEPS, False
            )
            trial_odds = loss.log_odds(trial)
            reached = loss.value(trial_odds) + penalty_value(penalty, trial)
            if reached <= before * (1 + 1e-13):
                G, odds, value = trial, trial_odds, reached
                break
        gain = (before - value) / before
        converged = near and gain <= 100 * tol
        yield Step(G, converged)
        if converged:
            return


def newton_paths(
    loss: Logistic, at_zero: Problem, ps: Sequence[float], sharing: float, lams: Floats
) -> tuple[Floats, Bools]:
    """As `descent_paths`. `at_zero` is the loss's quadratic at G = 0, which defines lam_max."""
    cells = [
        (p, lam, start)
        for p, row in zip(ps, lams, strict=True)
        for lam, start in zip(row, convex_lams(at_zero, p, sharing, row), strict=True)
    ]
    start, ends = Step(np.zeros_like(at_zero.curvature)), {}
    for i in sorted(range(len(cells)), key=lambda i: -cells[i][2]):
        p, lam, convex_lam = cells[i]
        *_, start = _steps(loss, Penalty(1.0, convex_lam, sharing), start.G, _PATH_TOLERANCE, _PATH_STEPS)
        *_, ends[i] = (
            _steps(loss, Penalty(p, lam, sharing), start.G, _PATH_TOLERANCE, _PATH_STEPS) if p < 1 else [start]
        )
    in_order = [ends[i] for i in range(len(cells))]
    return np.array([end.G for end in in_order]), np.array([end.converged for end in in_order])


def iterate(job: Job) -> Iterator[Step]:
    assert job.logistic
    (p, lam, sharing), G = job.penalty, np.zeros_like(job.problem.curvature)
    if job.trace:
        yield Step(ridge_start(job.problem), False, p < 1)
    if p < 1:
        convex = Penalty(1.0, convex_lams(job.problem, p, sharing, np.array([lam]))[0], sharing)
        _, *warm_up = _steps(job.logistic, convex, G, TOLERANCE, MAX_ITER)
        G = warm_up[-1].G
        yield from (step._replace(warming_up=True) for step in warm_up if job.trace)
    steps = _steps(job.logistic, job.penalty, G, TOLERANCE, job.max_iter)
    if job.trace:
        next(steps)  # The trace has shown a start already.
    yield from steps
