"""The default solver: row-wise block descent with the exact proximal map.

For p < 1 it starts from a p = 1 solution, descends, and then searches nearby supports.
With rotation it goes on from that answer, turning Q and descending by turns.
"""

from collections.abc import Iterator

import numpy as np

from fmlada.arrays import Bools, Floats
from fmlada.maths.compiled import compiled
from fmlada.maths.penalty import Penalty
from fmlada.maths.problem import Problem, lam_max, state_of
from fmlada.maths.rotation import turned_problem
from fmlada.solvers.convex import convex_path
from fmlada.solvers.job import MAX_ITER, Job, Step, convex_lams
from fmlada.solvers.ridge import ridge_start
from fmlada.solvers.run import Snapshot, new_run
from fmlada.solvers.search import improve
from fmlada.solvers.sweeps import descend

TOLERANCE = 1e-11
PATH_TOLERANCE = 1e-8
_SHOWN_TOLERANCE = 1e-5  # For a stage that is only displayed; closer than this, nothing visibly moves.


@compiled
def run_from(
    problem: Problem, penalty: Penalty, G: Floats, search: bool, tol: float, max_iter: int, watched: bool
) -> tuple[bool, list[Snapshot]]:
    """Move G in place. Return whether it converged and, if `watched`, every iteration."""
    run, state = new_run(tol, max_iter, watched), state_of(problem, G)
    if search:
        return improve(problem, penalty, G, state, run), run.snapshots
    return descend(problem, penalty, G, state, run) > 0, run.snapshots


def _starts(problem: Problem, p: float, sharing: float, lams: Floats, tol: float) -> tuple[Floats, Bools]:
    top = lam_max(problem, 1.0, sharing)
    return convex_path(problem, sharing, top, convex_lams(problem, p, sharing, lams), tol, MAX_ITER)


def descent_path(
    problem: Problem, p: float, sharing: float, lams: Floats, tol: float = PATH_TOLERANCE
) -> tuple[Floats, Bools]:
    """G for each of the falling `lams`, without rotation, and whether each converged."""
    path, converged = _starts(problem, p, sharing, lams, tol)
    if p < 1.0:
        for i in np.flatnonzero(path.any(axis=(1, 2))):
            converged[i], _ = run_from(problem, Penalty(p, lams[i], sharing), path[i], True, tol, MAX_ITER, False)
    return path, converged


def _watch(job: Job, penalty: Penalty, G: Floats, search: bool, tol: float) -> Iterator[Step]:
    """Yield G as it is, then move it in place and yield each iteration."""
    warming_up = penalty.p != job.penalty.p
    yield Step(G.copy(), False, warming_up)
    converged, snapshots = run_from(job.problem, penalty, G, search, tol, job.max_iter, True)
    for rows, weights in snapshots:
        seen = np.zeros_like(G)
        seen[rows] = weights
        yield Step(seen, converged, warming_up)


def _turn(job: Job, G: Floats) -> Iterator[Step]:
    before = sum(job.evaluate(G))
    for _ in range(job.max_iter):
        G, turned = G.copy(), turned_problem(job.problem, G, job.rotation)
        run_from(turned, job.penalty, G, False, 1e-6, 10, False)
        after = sum(job.evaluate(G))
        converged, before = before - after <= TOLERANCE * job.problem.energy.sum(), after
        yield Step(G, converged)
        if converged:
            return


def iterate(job: Job) -> Iterator[Step]:
    problem, (p, lam, sharing) = job.problem, job.penalty
    lams = np.array([lam])
    # At p = 1 the start is only rough, so that the iterations reported are the ones that reach the answer.
    G = _starts(problem, p, sharing, lams, PATH_TOLERANCE if p < 1.0 else np.inf)[0][0]
    steps = _watch(job, job.penalty, G, bool(p < 1.0 and G.any()), TOLERANCE)
    if job.trace:
        convex = Penalty(1.0, convex_lams(problem, p, sharing, lams)[0], sharing)
        yield from _watch(job, convex, ridge_start(problem), False, _SHOWN_TOLERANCE if p < 1.0 else TOLERANCE)
        if p == 1.0:
            *_, last = steps
            steps = iter([last])  # The same minimum, but to the last digit the one that a plain fit gives.
    yield from steps
    if job.rotation > 0.0:
        yield from _turn(job, G)
