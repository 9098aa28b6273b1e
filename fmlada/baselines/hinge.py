"""One site's SVM:  sum_i cost_i max(0, 1 - y_i (x_i'g + b))  +  ||g - anchor||^2 / (2 reach).

Each class's costs sum to 1/2. With equal costs, a rare class often makes g = 0 the optimum, which ranks nobody.

It is solved by coordinate ascent on duals a_i in [0, cost_i], of which g - anchor is a linear function.
A free intercept b requires sum_i a_i y_i = 0. The method of multipliers sees to that, with b as the multiplier.
"""

from functools import lru_cache

import numpy as np

from fmlada._utils.jit import compiled
from fmlada._utils.typing import Floats, Ints

_SHUFFLES = 7  # Passes take turns among this many orders; a single order converges far more slowly.
_NEGLIGIBLE_GAP = 1e-9


def has_both_classes(y: Floats) -> bool:
    """If not, the intercept alone takes the task's loss to zero, and its rows say nothing about g."""
    return bool((y > 0).any() and (y < 0).any())


@lru_cache(maxsize=64)
def _shuffles(rows: int) -> Ints:
    rng = np.random.default_rng(0)
    return np.concatenate([rng.permutation(rows) for _ in range(_SHUFFLES)])


class HingeSite:
    """A site's rows with its duals and intercept, which last from call to call and are never sent."""

    def __init__(self, X: Floats, y: Floats) -> None:
        if not has_both_classes(y):
            X, y = X[:0], y[:0]
        cases = np.sum(y > 0)
        self.X, self.y = np.ascontiguousarray(X), y
        self.costs = 0.5 / np.where(y > 0, cases, len(y) - cases)
        self.duals, self.intercept, self.steps_taken = np.zeros(len(y)), 0.0, 0
        self._squares = np.einsum("ij,ij->i", X, X)
        self._order = _shuffles(len(y))

    def ascend(self, weights: Floats, reach: float, steps: int) -> Floats:
        """Take `steps` coordinate steps from g = `weights`. Return the change in sum_i a_i y_i x_i.

        The new g is `weights` plus `reach` times that change.
        """
        first = self.steps_taken
        self.steps_taken += steps if len(self.y) else 0
        change, self.intercept = _ascend(
            self.X, self.y, self.costs, self._squares, self._order, self.duals,
            weights, self.intercept, reach, first, self.steps_taken,
        )  # fmt: skip
        return change

    def gap(self, weights: Floats) -> float:
        """The duality gap at the present intercept, where `weights` is the g that the duals give."""
        return _gap(self.X, self.y, self.costs, self.duals, weights, self.intercept)

    def ascend_until(self, weights: Floats, reach: float, gap: float, most_passes: int) -> Floats:
        """As `ascend`, in whole passes over the rows, until the duality gap is down to `gap`."""
        change = np.zeros(len(weights))
        moved = weights
        for _ in range(most_passes):
            change += self.ascend(moved, reach, len(self.y))
            moved = weights + reach * change
            if self.gap(moved) <= gap + _NEGLIGIBLE_GAP:
                break
        return change


@compiled
def _ascend(
    X: Floats, y: Floats, costs: Floats, squares: Floats, order: Ints, duals: Floats,
    weights: Floats, intercept: float, reach: float, first: int, last: int,
) -> tuple[Floats, float]:  # fmt: skip
    weights, change = weights.copy(), np.zeros(len(weights))
    # The intercept answers an imbalance as a feature's weight would, but stays mobile under a heavy ridge.
    rho, imbalance = 1 + reach, np.sum(duals * y)
    while first < last:
        # To the end of a pass, at most. Nothing divides by the number of rows inside it.
        count = min(last - first, len(y) - first % len(y))
        for i in order[first % len(order) :][:count]:
            x, score = X[i], intercept + rho * imbalance
            for j in range(len(weights)):
                score += x[j] * weights[j]
            dual = min(max(duals[i] + (1 - y[i] * score) / (reach * squares[i] + rho), 0.0), costs[i])
            if dual != duals[i]:
                move, duals[i] = y[i] * (dual - duals[i]), dual
                imbalance += move
                for j in range(len(weights)):
                    change[j] += move * x[j]
                    weights[j] += reach * move * x[j]
        first += count
        if first % len(y) == 0:
            intercept += rho * imbalance
    return change, intercept


@compiled
def _gap(X: Floats, y: Floats, costs: Floats, duals: Floats, weights: Floats, intercept: float) -> float:
    scores, total = X @ weights, 0.0
    for i in range(len(y)):
        shortfall = 1 - y[i] * (scores[i] + intercept)
        total += costs[i] * max(shortfall, 0.0) - duals[i] * shortfall
    return total
