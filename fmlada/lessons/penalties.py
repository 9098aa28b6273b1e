"""One problem under ridge, l1 and l2,1."""

from functools import cache

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.datafits.quadratic import Quadratic, make_quadratic
from fmlada.datafits.square import SquareLoss
from fmlada.fitting import Prepared
from fmlada.lessons.problems import Example, example, planted
from fmlada.penalties.l2p import L2p, l2p_lam_max
from fmlada.solvers import solve
from fmlada.solvers.base import Problem


@cache
def problem() -> Example:
    return example(planted(16, {1: 0.9, 5: -0.7, 8: 0.5, 13: -0.5}), rows=45)


def _sites_apart(prepared: Prepared, lam_ratio: float) -> tuple[list[Quadratic], float]:
    """Each site as a problem of its own, and that share of the lam at which l1 drops every weight."""
    sites = [make_quadratic([X], [y - y.mean()]) for X, y in zip(prepared.Xs, prepared.ys, strict=True)]
    return sites, lam_ratio * max(l2p_lam_max(site, 1.0, 0.0) for site in sites)


def lasso(prepared: Prepared, lam_ratio: float) -> Floats:
    """l1 ties no site to another, and for one site alone l2,1 is l1."""
    sites, lam = _sites_apart(prepared, lam_ratio)
    return np.hstack([solve(Problem(SquareLoss(site), L2p(1.0, lam, 0.0))).G for site in sites])


def ridge(prepared: Prepared, lam_ratio: float) -> Floats:
    """No lam empties a ridge fit, so it borrows the lam of `lasso`, as the price of a squared weight."""
    _, lam = _sites_apart(prepared, lam_ratio)
    pairs = zip(prepared.Xs, prepared.ys, strict=True)
    return np.column_stack([np.linalg.solve(X.T @ X + 2 * lam * len(y) * np.eye(X.shape[1]), y @ X) for X, y in pairs])
