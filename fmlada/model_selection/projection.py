"""A sparse model that predicts like a dense one (Piironen, Paasiniemi and Vehtari 2020).

The l2,p path is fitted to the dense model's own training scores, which are far less noisy than the outcome. That
orders the features. The model is then the nearest one on the shortest list that explains enough of those scores.
"""

from bisect import bisect_left

import numpy as np

from fmlada._utils.typing import Floats, Ints
from fmlada.datafits.quadratic import Quadratic, is_tall, neg_gradient, pooled, residual_of
from fmlada.datafits.square import SquareLoss
from fmlada.penalties.l2p import l2p_lam_max
from fmlada.solvers.bcd.path import bcd_path

EXPLAINED = 0.985  # Of the variance of the dense model's scores.
_P, _SHARING = 1.0, 0.9
_RATIOS = np.geomspace(0.9, 0.002, 36)
_PRIOR_ROWS = 5  # A feature. A task with fewer rows takes its correlations mostly from the other tasks.


def _with_target(quadratic: Quadratic, G: Floats) -> Quadratic:
    """The square loss whose outcome is G's scores."""
    target = quadratic.target - residual_of(quadratic, G)
    fitted = quadratic._replace(target=target)
    return fitted._replace(yty=np.sum(neg_gradient(fitted, target) * G, axis=0))


def _entry_order(fitted: Quadratic) -> Ints:
    """The features that the path keeps, from the first to enter, until it explains more than enough."""
    top, total = l2p_lam_max(fitted, _P, _SHARING), fitted.yty.sum()
    for count in (12, 20, 28, len(_RATIOS)):
        path, _ = bcd_path(fitted, _P, _SHARING, top * _RATIOS[:count], 1e-6)
        if 2 * SquareLoss(fitted).value(path[-1]) <= (1 - EXPLAINED) * total:
            break
    norms = np.linalg.norm(path, axis=2)
    order = np.argsort(-norms.sum(axis=0), kind="stable")
    return order[norms.sum(axis=0)[order] > 0]


def _cross_products(quadratic: Quadratic, rows: Ints, m: int) -> Floats:
    """These rows of task m's X'X / N."""
    columns = quadratic.columns[:, quadratic.starts[m] : quadratic.starts[m + 1]]
    return columns[rows] if is_tall(quadratic, m) else columns[rows] @ columns.T


def _nearest(quadratic: Quadratic, G: Floats, rows: Ints) -> Floats:
    """Each dropped feature hands its weight to the kept ones that stand in for it."""
    tasks, total = range(G.shape[1]), quadratic.sizes.sum()
    prior = sum(_cross_products(quadratic, rows, m) for m in tasks) * _PRIOR_ROWS * len(rows) / total
    nearest, dropped = np.zeros_like(G), G.copy()
    dropped[rows] = 0.0
    for m in tasks:
        varies = (
            quadratic.curvature[:, m] > 0 if quadratic.sizes[m] > _PRIOR_ROWS * len(rows) else np.full(len(G), True)
        )
        products = _cross_products(quadratic, rows, m) + prior * varies[rows, None] * varies
        system = products[:, rows] + 1e-6 * (products[:, rows].trace() / len(rows) or 1.0) * np.eye(len(rows))
        nearest[rows, m] = G[rows, m] + np.linalg.solve(system, products @ dropped[:, m])
    return nearest


def project(quadratic: Quadratic, G: Floats) -> Floats:
    fitted = _with_target(quadratic, G)
    if not fitted.yty.sum() > 0:
        return np.zeros_like(G)
    order, loss = _entry_order(fitted), SquareLoss(fitted)

    def is_enough(count: int) -> bool:
        return 2 * loss.value(_nearest(quadratic, G, order[:count])) <= (1 - EXPLAINED) * fitted.yty.sum()

    return _nearest(quadratic, G, order[: bisect_left(range(len(order)), True, lo=1, key=is_enough)])


def project_pooled(quadratic: Quadratic, G: Floats) -> Floats:
    """For tasks whose weights differ only in scale, and must go on doing so."""
    common = G.mean(axis=1, keepdims=True)
    return project(pooled(quadratic), common) * (common.T @ G) / (np.sum(common**2) or 1.0)
