"""With far more features than rows, most never come near entering. Solve on a shortlist, and check all the others."""

from collections.abc import Callable

import numpy as np

from fmlada._utils.jit import compiled
from fmlada._utils.typing import Floats, Ints
from fmlada.datafits.quadratic import Quadratic, neg_gradient_at, residual_of
from fmlada.penalties.l2p import L2p, entry_bound
from fmlada.solvers.bcd.kernels import rows_where

WIDE = 4  # Screening pays from this many times a shortlist's length.
Solve = Callable[[Quadratic, Ints], Floats]  # Given the problem of some rows, and which, their weights at each lam.


def _length(quadratic: Quadratic) -> int:
    return len(quadratic.target) + 100  # More than any task's rows, so that each stays in residual form.


def is_very_wide(quadratic: Quadratic) -> bool:
    return len(quadratic.columns) > WIDE * _length(quadratic)


@compiled
def _violation(quadratic: Quadratic, residuals: Floats, p: float, sharing: float, lams: Floats) -> Floats:
    """For each row that is zero, at most 1 if it is sure to stay so at every lam. One pass over the columns."""
    most, neg_grad = np.zeros(len(quadratic.columns)), np.empty(len(quadratic.sizes))
    for j in range(len(most)):
        for i in range(len(lams)):
            for m in range(len(neg_grad)):
                neg_grad[m] = neg_gradient_at(quadratic, residuals[i], j, m)
            most[j] = max(most[j], entry_bound(neg_grad, quadratic.curvature[j], L2p(p, lams[i], sharing)) / lams[i])
    return most


def screen(quadratic: Quadratic, p: float, sharing: float, lams: Floats, G: Floats, solve: Solve) -> None:
    """Call `solve` on longer shortlists, the first chosen at G, until no row outside would enter."""
    rows = rows_where(G, True)
    violation = _violation(quadratic, residual_of(quadratic, G)[None], p, sharing, lams[-1:])
    while True:
        violation[rows] = -1.0
        rows = np.union1d(rows, np.argpartition(violation, -_length(quadratic))[-_length(quadratic) :])
        some = quadratic._replace(columns=quadratic.columns[rows], curvature=quadratic.curvature[rows])
        residuals = np.array([residual_of(some, weights) for weights in solve(some, rows)])
        violation = _violation(quadratic, residuals, p, sharing, lams)
        if np.delete(violation, rows).max(initial=0.0) <= 1.0:
            return
