"""What a refit would do if one row left the model, or joined it, or both.

Near G, each kept row's penalty is replaced by the parabola that touches it. That leaves a ridge regression
for each task, and the sweep operator of stepwise regression then gives every such refit in closed form.
Without sharing the forecast objective is an upper bound; with it, an estimate.
"""

from typing import NamedTuple

import numpy as np

from fmlada._utils.jit import compiled
from fmlada._utils.typing import Floats, Ints
from fmlada.datafits.quadratic import Quadratic, cross_product, neg_gradient_at
from fmlada.penalties.l2p import L2p, row_size, solve_row

NONE = -1  # In place of the leaving or the joining row.


class Refit(NamedTuple):
    rows: Ints  # The rows of G in play; `leaving` and `joining` are places in this list.
    kept: int  # How many of them, from the first, are in the model.
    table: Floats  # (tasks, rows, rows): X'X / N plus the parabolas, swept on the kept rows
    neg_grads: Floats  # (rows, tasks)
    rebates: Floats  # What a kept row's penalty exceeds its parabola by.


@compiled
def _sweep_on(table: Floats, k: int) -> None:
    """Goodnight's operator: the swept block becomes minus its inverse, the rest partial products."""
    inverse = 1 / table[k, k]
    for a in range(len(table)):
        if a != k:
            factor = table[a, k] * inverse
            for b in range(len(table)):
                table[a, b] -= factor * table[k, b]
            table[a, k] = factor
    for b in range(len(table)):
        table[k, b] *= inverse
    table[k, k] = -inverse


@compiled
def prepare_refit(quadratic: Quadratic, penalty: L2p, G: Floats, residual: Floats, rows: Ints, kept: int) -> Refit:
    tasks, sharing = G.shape[1], penalty.sharing
    table, neg_grads = np.empty((tasks, len(rows), len(rows))), np.empty((len(rows), tasks))
    for m in range(tasks):
        for a in range(len(rows)):
            neg_grads[a, m] = neg_gradient_at(quadratic, residual, rows[a], m)
            for b in range(a + 1):
                table[m, a, b] = table[m, b, a] = cross_product(quadratic, rows[a], rows[b], m)
    rebates = np.empty(kept)
    for a in range(kept):
        size = row_size(G[rows[a]], sharing)
        cost = penalty.lam * size**penalty.p
        rebates[a] = cost * (1 - penalty.p / 2)
        # The parabola's curvature along the row itself; without sharing it is the same in every direction.
        curvature_along = cost * penalty.p / row_size(G[rows[a]], 0.0) ** 2
        for m in range(tasks):
            table[m, a, a] += curvature_along + 1e-10 * quadratic.curvature[rows[a], m]
            _sweep_on(table[m], a)
    return Refit(rows, kept, table, neg_grads, rebates)


@compiled
def forecast(refit: Refit, penalty: L2p, G: Floats, leaving: int, joining: int, scratch: Floats) -> float:
    """The change in the objective. Leaves the joining row's weights in scratch[2]."""
    table, (neg_grad, curvature, joined) = refit.table, (scratch[0], scratch[1], scratch[2])
    change = 0.0
    if leaving != NONE:
        change -= refit.rebates[leaving]
        for m in range(len(table)):
            change -= G[refit.rows[leaving], m] ** 2 / (2 * table[m, leaving, leaving])
    if joining == NONE:
        return change

    best_fall = 0.0
    for m in range(len(table)):
        neg_grad[m], curvature[m] = refit.neg_grads[joining, m], table[m, joining, joining]
        if leaving != NONE:
            link = table[m, leaving, joining] / -table[m, leaving, leaving]
            neg_grad[m] += link * G[refit.rows[leaving], m]
            curvature[m] += link * table[m, leaving, joining]
        if not curvature[m] > 0.0:
            neg_grad[m] = curvature[m] = 0.0
        best_fall += neg_grad[m] * neg_grad[m] / (2 * curvature[m] + 1e-300)
    # Let the row in at a discount: one that nearly pays for itself may do so after a real refit.
    discounted = L2p(penalty.p, penalty.lam / 2, penalty.sharing)
    if change - best_fall > 0.0 or not solve_row(neg_grad, curvature, discounted, joined):
        return np.inf
    for m in range(len(table)):
        change += (curvature[m] * joined[m] / 2 - neg_grad[m]) * joined[m]
    return change + penalty.lam * row_size(joined, penalty.sharing) ** penalty.p


@compiled
def apply_move(refit: Refit, G: Floats, leaving: int, joining: int, joined: Floats) -> None:
    """Change G as `forecast` foresaw."""
    rows = refit.rows
    for m in range(G.shape[1]):
        table = refit.table[m]
        if joining != NONE:
            G[rows[joining], m] = joined[m]
            for a in range(refit.kept):
                G[rows[a], m] -= table[a, joining] * joined[m]
        if leaving != NONE:
            excess = G[rows[leaving], m] / table[leaving, leaving]
            for a in range(refit.kept):
                G[rows[a], m] -= table[a, leaving] * excess
            G[rows[leaving], m] = 0.0
