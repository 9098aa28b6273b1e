"""Proximal Newton, for any loss and any penalty: minimise the local quadratic, and repeat from the answer."""

from collections.abc import Iterator, Sequence

import numpy as np

from fmlada._utils.typing import Bools, Floats
from fmlada.datafits.base import Datafit
from fmlada.datafits.quadratic import Quadratic
from fmlada.penalties import Penalty
from fmlada.penalties.l2p import L2p, convex_lams
from fmlada.solvers.base import MAX_ITER, Problem, Step
from fmlada.solvers.bcd.descent import TOLERANCE
from fmlada.solvers.bcd.path import run_from
from fmlada.solvers.fista import fista
from fmlada.solvers.ridge import ridge_start

_PATH_TOLERANCE = 1e-7
_PATH_STEPS = 25  # More are needed only where classes are separated, and those fits are never the best.
_INNER_STEPS = 200  # The approximation is soon replaced, so it need not be solved to the end.
_NEAR = 1e-3
_DAMPINGS = (0.0, 0.01, 0.1, 1.0)  # Tried in turn until the objective falls; the last cannot raise it.


def _minimise(quadratic: Quadratic, penalty: Penalty, G: Floats, search: bool, tol: float) -> Floats:
    if not isinstance(penalty, L2p):
        return fista(quadratic, penalty, G, tol / 100, _INNER_STEPS)
    G = G.copy()
    run_from(quadratic, penalty, G, bool(search and penalty.p < 1 and G.any()), tol, _INNER_STEPS, False)
    return G


def _steps(datafit: Datafit, penalty: Penalty, G: Floats, tol: float, max_iter: int) -> Iterator[Step]:
    value = datafit.value(G) + penalty.value(G)
    yield Step(G)
    gain = np.inf  # Of the last step, as a share of the objective.
    for _ in range(max_iter):
        # In the middle of a descent the approximation is about to move, so neither a search nor precision pays.
        before, near = value, gain < _NEAR
        search, inner_tol = near or gain == np.inf, tol if near else max(tol, 1e-6)
        for damping in _DAMPINGS:
            trial = _minimise(datafit.quadratic(G, damping), penalty, G, search, inner_tol)
            reached = datafit.value(trial) + penalty.value(trial)
            if reached <= before * (1 + 1e-13):
                G, value = trial, reached
                break
        gain = (before - value) / before
        converged = near and gain <= 100 * tol
        yield Step(G, converged)
        if converged:
            return


def _convex_start(datafit: Datafit, penalty: Penalty) -> Penalty:
    """The penalty itself, unless it has local minima."""
    if not isinstance(penalty, L2p) or penalty.p == 1.0:
        return penalty
    p, lam, sharing = penalty
    return L2p(1.0, convex_lams(datafit.at_zero, p, sharing, np.array([lam]))[0], sharing)


def paths(datafit: Datafit, penalties: Sequence[Penalty]) -> tuple[Floats, Bools]:
    """G for each of `penalties`, and whether each converged. Their convex starts lie on one warm-started path."""
    convex = [_convex_start(datafit, penalty) for penalty in penalties]
    start = Step(np.zeros_like(datafit.at_zero.curvature))
    ends = [start] * len(penalties)
    for i in sorted(range(len(penalties)), key=lambda i: -convex[i].lam):
        *_, start = _steps(datafit, convex[i], start.G, _PATH_TOLERANCE, _PATH_STEPS)
        ends[i] = start
        if convex[i] is not penalties[i]:
            *_, ends[i] = _steps(datafit, penalties[i], start.G, _PATH_TOLERANCE, _PATH_STEPS)
    return np.array([end.G for end in ends]), np.array([end.converged for end in ends])


def iterate(problem: Problem) -> Iterator[Step]:
    datafit, penalty = problem.datafit, problem.penalty
    G, convex = np.zeros_like(datafit.at_zero.curvature), _convex_start(datafit, penalty)
    if problem.trace:
        yield Step(ridge_start(datafit.at_zero), False, convex is not penalty)
    if convex is not penalty:
        _, *warm_up = _steps(datafit, convex, G, TOLERANCE, MAX_ITER)
        G = warm_up[-1].G
        yield from (step._replace(warming_up=True) for step in warm_up if problem.trace)
    steps = _steps(datafit, penalty, G, TOLERANCE, problem.max_iter)
    if problem.trace:
        next(steps)  # The trace has shown a start already.
    yield from steps
