"""The logistic loss  1/N sum_i log(1 + exp(-y_i (x_i'g_m + b_m))),  at the best intercepts b for each G."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from fmlada.arrays import Floats
from fmlada.maths.problem import Problem, make_problem

_LEAST_SHARE = 1e-6  # A task with one class would otherwise have an infinite intercept.
_LEAST_WEIGHT = 1e-6


def best_intercept(scores: Floats, y: Floats) -> float:
    """The b at which the predicted share of positives is the observed one, by safeguarded Newton steps."""
    if not len(y):
        return 0.0
    share = np.clip(np.mean(y > 0), _LEAST_SHARE, 1 - _LEAST_SHARE)
    b = float(logit(share))
    low, high = b - scores.max(), b - scores.min()
    for _ in range(100):
        chance = expit(scores + b)
        excess = chance.sum() - share * len(y)
        if abs(excess) <= 1e-10 * len(y):
            break
        low, high = (low, b) if excess > 0 else (b, high)
        b -= excess / (chance @ (1 - chance) + 1e-300)
        b = b if low < b < high else (low + high) / 2
    return b


class Logistic(NamedTuple):
    Xs: list[Floats]
    ys: list[Floats]

    def intercepts(self, G: Floats) -> Floats:
        return np.array([best_intercept(X @ g, y) for X, y, g in zip(self.Xs, self.ys, G.T, strict=True)])

    def log_odds(self, G: Floats) -> list[Floats]:
        return [X @ g + b for X, g, b in zip(self.Xs, G.T, self.intercepts(G), strict=True)]

    def value(self, log_odds: list[Floats]) -> float:
        return float(np.logaddexp(0, -np.concatenate(self.ys) * np.concatenate(log_odds)).mean())

    def _weighted_rows(self, log_odds: list[Floats], damping: float) -> Iterator[tuple[Floats, Floats]]:
        for X, y, odds in zip(self.Xs, self.ys, log_odds, strict=True):
            chance = expit(odds)
            weight = np.maximum((1 - damping) * chance * (1 - chance) + damping / 4, _LEAST_WEIGHT)
            target, root, shares = odds + ((y > 0) - chance) / weight, np.sqrt(weight), weight / (weight.sum() or 1)
            yield (X - shares @ X) * root[:, None], (target - shares @ target) * root

    def quadratic(self, log_odds: list[Floats], damping: float = 0.0) -> Problem:
        """The square loss with the same gradient and curvature here. At damping 1 it lies above the loss."""
        Xs, ys = zip(*self._weighted_rows(log_odds, damping), strict=True)
        return make_problem(Xs, ys)
