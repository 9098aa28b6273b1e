"""The logistic loss  1/N sum_i log(1 + exp(-y_i (x_i'g_m + b_m))),  at the best intercepts b for each G."""

import math
from typing import NamedTuple

import numpy as np

from fmlada.arrays import Floats
from fmlada.maths.compiled import compiled
from fmlada.maths.problem import Problem, make_problem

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
def _summed_loss(odds: Floats, y: Floats) -> float:
    total = 0.0
    for i in range(len(y)):
        total += max(-y[i] * odds[i], 0.0) + math.log1p(math.exp(-abs(odds[i])))
    return total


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


class Logistic(NamedTuple):
    Xs: list[Floats]
    ys: list[Floats]

    def intercepts(self, G: Floats) -> Floats:
        return np.array([best_intercept(X @ g, y) for X, y, g in zip(self.Xs, self.ys, G.T, strict=True)])

    def log_odds(self, G: Floats) -> list[Floats]:
        scores = [X.dot(g) for X, g in zip(self.Xs, G.T, strict=True)]
        return [own + best_intercept(own, y) for own, y in zip(scores, self.ys, strict=True)]

    def value(self, log_odds: list[Floats]) -> float:
        return sum(map(_summed_loss, log_odds, self.ys)) / sum(map(len, self.ys))

    def quadratic(self, log_odds: list[Floats], damping: float = 0.0) -> Problem:
        """The square loss with the same gradient and curvature here. At damping 1 it lies above the loss."""
        Xs, ys = zip(
            *(_weighted_rows(*task, damping) for task in zip(self.Xs, self.ys, log_odds, strict=True)), strict=True
        )
        return make_problem(Xs, ys)
