"""The default solver, `descent`: block coordinate descent over rows, with the exact proximal map.

For p < 1 it starts from a p = 1 solution, descends, and then searches nearby supports.
With rotation it goes on from that answer, rotating and descending by turns.
"""

from collections.abc import Iterator

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.datafits.rotation import RotatedLoss
from fmlada.penalties.l2p import L2p, convex_lams
from fmlada.solvers.base import Problem, Step
from fmlada.solvers.bcd.path import PATH_TOLERANCE, convex_starts, run_from
from fmlada.solvers.ridge import ridge_start

TOLERANCE = 1e-11
_SHOWN_TOLERANCE = 1e-5  # For a stage that is only displayed; closer than this, nothing visibly moves.


def _traced_run(problem: Problem, penalty: L2p, G: Floats, search: bool, tol: float) -> Iterator[Step]:
    """Yield G as it is, then move it in place and yield each iteration."""
    warming_up = penalty.p != problem.l2p.p
    yield Step(G.copy(), False, warming_up)
    converged, snapshots = run_from(problem.datafit.at_zero, penalty, G, search, tol, problem.max_iter, True)
    for rows, weights in snapshots:
        seen = np.zeros_like(G)
        seen[rows] = weights
        yield Step(seen, converged, warming_up)


def _rotate(problem: Problem, G: Floats) -> Iterator[Step]:
    before = sum(problem.evaluate(G))
    for _ in range(problem.max_iter):
        G, rotated = G.copy(), problem.datafit.quadratic(G)
        run_from(rotated, problem.l2p, G, False, 1e-6, 10, False)
        after = sum(problem.evaluate(G))
        converged, before = before - after <= TOLERANCE * problem.datafit.at_zero.yty.sum(), after
        yield Step(G, converged)
        if converged:
            return


def iterate(problem: Problem) -> Iterator[Step]:
    quadratic, (p, lam, sharing) = problem.datafit.at_zero, problem.l2p
    lams = np.array([lam])
    # At p = 1 the start is only rough, so that the iterations reported are the ones that reach the answer.
    G = convex_starts(quadratic, p, sharing, lams, PATH_TOLERANCE if p < 1.0 else np.inf)[0][0]
    steps = _traced_run(problem, problem.l2p, G, bool(p < 1.0 and G.any()), TOLERANCE)
    if problem.trace:
        convex = L2p(1.0, convex_lams(quadratic, p, sharing, lams)[0], sharing)
        yield from _traced_run(
            problem, convex, ridge_start(quadratic), False, _SHOWN_TOLERANCE if p < 1.0 else TOLERANCE
        )
        if p == 1.0:
            *_, last = steps
            steps = iter([last])  # The same minimum, but to the last digit the one that a plain fit gives.
    yield from steps
    if isinstance(problem.datafit, RotatedLoss):
        yield from _rotate(problem, G)
