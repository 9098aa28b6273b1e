"""Solutions at p = 1 along falling values of lam, each started from a forecast made of the ones before."""

import numpy as np

from fmlada.arrays import Bools, Floats, Ints
from fmlada.maths.compiled import compiled, merged
from fmlada.maths.penalty import Penalty
from fmlada.maths.problem import Problem, state_of
from fmlada.solvers.job import MAX_ITER
from fmlada.solvers.rows import is_kept
from fmlada.solvers.run import new_run
from fmlada.solvers.screening import is_very_wide, screen
from fmlada.solvers.sweeps import descend

_LONGEST_STRIDE = 0.4  # A longer jump in lam lets many rows in that must then be swept out again.
_BLOCK = 0.55


@compiled
def _forecast(path: Floats, lams: Floats, i: int) -> None:
    """Fill path[i] from a polynomial in lam through the last three solutions, or fewer if they lie close."""
    first = max(i - 1, 0)
    while first > max(i - 3, 0) and 0 < lams[i - 1] - lams[i] < 2 * (lams[first - 1] - lams[first]):
        first -= 1
    path[i].fill(0.0)
    for a in range(first, i):
        weight = 1.0
        for b in range(first, i):
            if b != a:
                weight *= (lams[i] - lams[b]) / (lams[a] - lams[b])
        for j in range(path.shape[1]):
            if is_kept(path[i - 1], j):
                for m in range(path.shape[2]):
                    path[i, j, m] += weight * path[a, j, m]


@merged
def _approach(problem: Problem, sharing: float, G: Floats, state: Floats, solved: float, lam: float) -> None:
    """Carry G, the solution at `solved`, roughly to within one stride of `lam`."""
    while solved * _LONGEST_STRIDE > lam:
        solved *= _LONGEST_STRIDE
        descend(problem, Penalty(1.0, solved, sharing), G, state, new_run(1e-5, 100, False))


@compiled
def _continue_path(
    problem: Problem, sharing: float, top: float, lams: Floats, path: Floats, converged: Bools, done: int, tol: float
) -> None:
    """Fill in `path` and `converged` after their first `done` entries."""
    solved, hardest = min(top, lams[done - 1]) if done else top, 30 * (done > 0)
    for i in range(done, len(lams)):
        if lams[i] < top:
            _forecast(path, lams, i)
            state = state_of(problem, path[i])
            _approach(problem, sharing, path[i], state, solved, lams[i])
            # The slower a descent, the further it is from the end when its steps get small.
            expected = max(hardest, 3) if lams[i] > 0.8 * solved else max(hardest, 30)
            run = new_run(tol * max(10 / expected, 0.35) ** 2, MAX_ITER, False)
            sweeps = descend(problem, Penalty(1.0, lams[i], sharing), path[i], state, run)
            converged[i], solved, hardest = sweeps > 0, lams[i], max(hardest, sweeps)


def convex_path(problem: Problem, sharing: float, top: float, lams: Floats, tol: float) -> tuple[Floats, Bools]:
    """`top` is lam_max at p = 1. Return G for each of `lams`, and whether each converged."""
    path, converged = np.zeros((len(lams), *problem.curvature.shape)), np.ones(len(lams), np.bool_)
    if not is_very_wide(problem) or not lams.all():
        _continue_path(problem, sharing, top, lams, path, converged, 0, tol)
        return path, converged
    done = 0
    while done < len(lams):
        # A few lams at a time share one shortlist, and start from the three before them.
        first, end = max(done - 3, 0), int(np.sum(lams >= _BLOCK * lams[done]))

        def solve(some: Problem, rows: Ints, first: int = first, done: int = done, end: int = end) -> Floats:
            weights = path[first:end].take(rows, axis=1)
            _continue_path(some, sharing, top, lams[first:end], weights, converged[first:end], done - first, tol)
            path[done:end, rows] = weights[done - first :]
            return weights[done - first :]

        screen(problem, 1.0, sharing, lams[done:end], path[max(done - 1, 0)], solve)
        done = end
    return path, converged
