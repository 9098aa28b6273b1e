"""With far more features than rows, most never come near entering. Solve on a shortlist, and check all the others."""

from collections.abc import Callable

import numpy as np

from fmlada.arrays import Floats, Ints
from fmlada.maths.compiled import compiled
from fmlada.maths.penalty import Penalty
from fmlada.maths.problem import Problem, pull_on, state_of
from fmlada.maths.prox import entry_bound
from fmlada.solvers.rows import rows_where

WIDE = 4  # Screening pays from this many times a shortlist's length.
Solve = Callable[[Problem, Ints], Floats]  # Given the problem of some rows, and which, their weights at each lam.


def _length(problem: Problem) -> int:
    return len(problem.target) + 100  # More than any task's rows, so that each stays in residual form.


def is_very_wide(problem: Problem) -> bool:
    return len(problem.columns) > WIDE * _length(problem)


@compiled
def _eagerness(problem: Problem, states: Floats, p: float, sharing: float, lams: Floats) -> Floats:
    """For each row that is zero, at most 1 if it is sure to stay so at every lam. One pass over the columns."""
    most, pull = np.zeros(len(problem.columns)), np.empty(len(problem.sizes))
    for j in range(len(most)):
        for i in range(len(lams)):
            for m in range(len(pull)):
                pull[m] = pull_on(problem, states[i], j, m)
            most[j] = max(most[j], entry_bound(pull, problem.curvature[j], Penalty(p, lams[i], sharing)) / lams[i])
    return most


def screen(problem: Problem, p: float, sharing: float, lams: Floats, G: Floats, solve: Solve) -> None:
    """Call `solve` on longer shortlists, the first chosen at G, until no row outside would enter."""
    rows = rows_where(G, True)
    eagerness = _eagerness(problem, state_of(problem, G)[None], p, sharing, lams[-1:])
    while True:
        eagerness[rows] = -1.0
        rows = np.union1d(rows, np.argpartition(eagerness, -_length(problem))[-_length(problem) :])
        some = problem._replace(columns=problem.columns[rows], curvature=problem.curvature[rows])
        states = np.array([state_of(some, weights) for weights in solve(some, rows)])
        eagerness = _eagerness(problem, states, p, sharing, lams)
        if np.delete(eagerness, rows).max(initial=0.0) <= 1.0:
            return
