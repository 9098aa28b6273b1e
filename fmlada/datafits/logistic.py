"""The logistic loss  1/N sum_i log(1 + exp(-y_i (x_i'g_m + b_m))),  at the best intercepts b for each G."""

import math

import numpy as np

from fmlada._utils.jit import compiled
from fmlada._utils.typing import Floats
from fmlada.datafits.base import Datafit
from fmlada.datafits.quadratic import Quadratic, make_quadratic

_LEAST_SHARE = 1e-6  # A task with one class would otherwise have an infinite intercept.
_LEAST_WEIGHT = 1e-6
_SURE = 350.0  # Two odds this long can still be multiplied.


@compiled
def best_intercept(scores: Floats, y: Floats) -> float:
    """The b at which the predicted share of positives is the observed one, by safeguarded Newton steps."""
    if not len(y):
        return 0.0
    against, cases, least, most = np.empty(len(y)), 0, np.inf, -np.inf
    for i in range(len(y)):
        against[i] = math.exp(-min(max(scores[i], -_SURE), _SURE))
        cases, least, most = cases + int(y[i] > 0), min(least, scores[i]), max(most, scores[i])
    share = min(max(cases / len(y), _LEAST_SHARE), 1 - _LEAST_SHARE)
    b = math.log(share / (1 - share))
    low, high = b - most, b - least
    for _ in range(100):
        excess, slope, shift = -share * len(y), 1e-300, math.exp(min(-b, _SURE))
        for odds in against:
            chance = 1 / (1 + odds * shift)
            excess, slope = excess + chance, slope + chance * (1 - chance)
        if abs(excess) <= 1e-10 * len(y):
            break
        low, high = (low, b) if excess > 0 else (b, high)
        b -= excess / slope
        b = b if low < b < high else (low + high) / 2
    return b


@compiled
def log_loss(y: Floats, log_odds: Floats) -> tuple[float, Floats]:
    """The summed loss, and the probability that each row gives to the wrong class."""
    loss, product, wrong = 0.0, 1.0, np.empty(len(y))
    for i in range(len(y)):
        margin, odds = y[i] * log_odds[i], math.exp(-abs(log_odds[i]))
        wrong[i] = (odds if margin > 0 else 1.0) / (1 + odds)
        loss += max(-margin, 0.0)
        product *= 1 + odds  # One logarithm serves many rows.
        if product > 1e100:
            loss, product = loss + math.log(product), 1.0
    return loss + math.log(product), wrong


@compiled
def _weighted_rows(X: Floats, y: Floats, odds: Floats, damping: float) -> tuple[Floats, Floats]:
    """The rows and targets of one step of iteratively reweighted least squares, with the intercept centred out."""
    weight, target, mean = np.empty(len(y)), np.empty(len(y)), np.zeros(X.shape[1])
    total = mean_target = 0.0
    for i in range(len(y)):
        chance = 1 / (1 + math.exp(-odds[i]))
        weight[i] = max((1 - damping) * chance * (1 - chance) + damping / 4, _LEAST_WEIGHT)
        target[i] = odds[i] + ((y[i] > 0) - chance) / weight[i]
        total, mean_target = total + weight[i], mean_target + weight[i] * target[i]
        for j in range(len(mean)):
            mean[j] += weight[i] * X[i, j]
    rows, inverse = np.empty(X.shape), 1 / total
    for i in range(len(y)):
        root = math.sqrt(weight[i])
        target[i] = (target[i] - mean_target * inverse) * root
        for j in range(len(mean)):
            rows[i, j] = (X[i, j] - mean[j] * inverse) * root
    return rows, target


class LogisticLoss(Datafit):
    outcomes = ("binary",)
    gives_log_odds = True
    _last: tuple[Floats, list[Floats]] | None = None

    def _log_odds(self, G: Floats) -> list[Floats]:
        """Remembered, since a solver asks for the value at a G and then for the quadratic there."""
        last = self._last
        if last is None or not np.array_equal(last[0], G):
            scores = [X.dot(g) for X, g in zip(self.Xs, G.T, strict=True)]
            last = self._last = G.copy(), [own + best_intercept(own, y) for own, y in zip(scores, self.ys, strict=True)]
        return last[1]

    def value(self, G: Floats) -> float:
        return sum(loss for loss, _ in map(log_loss, self.ys, self._log_odds(G))) / sum(map(len, self.ys))

    def quadratic(self, G: Floats, damping: float = 0.0) -> Quadratic:
        tasks = zip(self.Xs, self.ys, self._log_odds(G), strict=True)
        Xs, targets = zip(*(_weighted_rows(*task, damping) for task in tasks), strict=True)
        return make_quadratic(Xs, targets)

    def intercepts(self, G: Floats) -> Floats:
        return np.array([best_intercept(X @ g, y) for X, y, g in zip(self.Xs, self.ys, G.T, strict=True)])
