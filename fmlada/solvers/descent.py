"""The default solver: row-wise block descent with the exact proximal map.

For p < 1 it starts from a p = 1 solution, descends, and then searches nearby supports.
With rotation it goes on from that answer, turning Q and descending by turns.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from fmlada.arrays import Bools, Floats, Ints
from fmlada.maths.compiled import compiled
from fmlada.maths.penalty import Penalty
from fmlada.maths.problem import Problem, lam_max, state_of
from fmlada.maths.rotation import turned_problem
from fmlada.solvers.convex import convex_path
from fmlada.solvers.job import MAX_ITER, Job, Step, convex_lams
from fmlada.solvers.ridge import ridge_start
from fmlada.solvers.run import Snapshot, new_run
from fmlada.solvers.screening import is_very_wide, screen
from fmlada.solvers.search import improve
from fmlada.solvers.sweeps import descend

TOLERANCE = 1e-11
PATH_TOLERANCE = 1e-8
_SHOWN_TOLERANCE = 1e-5  # For a stage that is only displayed; closer than this, nothing visibly moves.


@compiled
def _run(
    problem: Problem, penalty: Penalty, G: Floats, search: bool, tol: float, max_iter: int, watched: bool
) -> tuple[bool, list[Snapshot]]:
    run, state = new_run(tol, max_iter, watched), state_of(problem, G)
    if search:
        return improve(problem, penalty, G, state, run), run.snapshots
    return descend(problem, penalty, G, state, run) > 0, run.snapshots


def run_from(
    problem: Problem, penalty: Penalty, G: Floats, search: bool, tol: float, max_iter: int, watched: bool
) -> tuple[bool, list[Snapshot]]:
    """Move G in place. Return whether it converged and, if `watched`, every iteration."""
    if not is_very_wide(problem):
        return _run(problem, penalty, G, search, tol, max_iter, watched)
    verdicts, snapshots = [], list[Snapshot]()

    def solve(some: Problem, rows: Ints) -> Floats:
        weights = G[rows]
        converged, seen = _run(some, penalty, weights, search, tol, max_iter, watched)
        G[rows] = weights
        verdicts.append(converged)
        snapshots.extend((rows[kept], values) for kept, values in seen)
        return weights[None]

    screen(problem, penalty.p, penalty.sharing, np.array([penalty.lam]), G, solve)
    return verdicts[-1], snapshots


def _starts(problem: Problem, p: float, sharing: float, lams: Floats, tol: float) -> tuple[Floats, Bools]:
    top = lam_max(problem, 1.0, sharing)
    return convex_path(problem, sharing, top, convex_lams(problem, p, sharing, lams), tol)


def descent_paths(
    problem: Problem, ps: Sequence[float], sharing: float, lams: Floats, tol: float = PATH_TOLERANCE
) -> tuple[Floats, Bools]:
    """G for each p and each of its row of `lams`, without rotation, and whether each converged.

    All their starts lie on one path at p = 1, where each makes the next quicker.
    """
    wanted = np.concatenate([convex_lams(problem, p, sharing, row) for p, row in zip(ps, lams, strict=True)])
    rising, place = np.unique(wanted, return_inverse=True)
    starts, verdicts = convex_path(problem, sharing, lam_max(problem, 1.0, sharing), rising[::-1].copy(), tol)
    path, converged = starts[::-1][place], verdicts[::-1][place]
    for i, (p, lam) in enumerate(zip(np.repeat(ps, lams.shape[1]), lams.ravel(), strict=True)):
        if p < 1.0 and path[i].any():
            converged[i], _ = run_from(problem, Penalty(p, lam, sharing), path[i], True, tol, MAX_ITER, False)
    return path, converged


def descent_path(
    problem: Problem, p: float, sharing: float, lams: Floats, tol: float = PATH_TOLERANCE
) -> tuple[Floats, Bools]:
    """As `descent_paths`, for one p and falling `lams`."""
    if p == 1.0:
        return _starts(problem, p, sharing, lams, tol)
    return descent_paths(problem, [p], sharing, lams[None], tol)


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
