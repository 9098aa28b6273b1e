"""Minimise  mean_i log(1 + exp(-y_i (x_i'g + b[task_i])))  +  ridge ||g||^2 / 2  over g and the intercepts b.

Newton's method, with each step found by conjugate gradients, so that the Hessian is never built.
"""

from collections.abc import Sequence

import numpy as np

from fmlada._utils.jit import compiled
from fmlada._utils.linalg import gram_eigen
from fmlada._utils.typing import Floats, Ints
from fmlada.datafits.logistic import log_loss

_LAST_STEP = 1e-2  # Relative to g. The error left after a Newton step is about the square of its length.
_STEP_ACCURACY = 1e-2
_NO_GRADIENT = 1e-12  # Where the tasks' gradients cancel, g must stay zero: tuning would scale rounding error up.
_MOST_STEPS = 100


def has_both_classes(y: Floats) -> bool:
    """If not, the intercept alone takes the task's loss to zero, and its rows say nothing about g."""
    return bool((y > 0).any() and (y < 0).any())


def log_odds(y: Floats) -> float:
    """The best intercept at g = 0."""
    return float(np.log(np.sum(y > 0) / np.sum(y < 0)))


def logistic_path(Xs: Sequence[Floats], ys: Sequence[Floats], ridges: Floats) -> Floats:
    """One g for all the tasks at each of the falling `ridges`: (ridges, features)."""
    useful = [m for m, y in enumerate(ys) if has_both_classes(y)]
    if not useful:
        return np.zeros((len(ridges), Xs[0].shape[1]))
    X, y = np.ascontiguousarray(np.vstack([Xs[m] for m in useful])), np.concatenate([ys[m] for m in useful])
    sizes = [len(ys[m]) for m in useful]
    starts, scores = np.cumsum([0, *sizes]), np.repeat([log_odds(ys[m]) for m in useful], sizes)
    if len(X) >= X.shape[1]:
        return _path(X, y, starts, ridges, scores)
    # g lies in the span of the rows, so wide rows can be replaced by their coordinates in it.
    _, axes = gram_eigen(X.T)
    return _path(np.ascontiguousarray(X @ axes), y, starts, ridges, scores) @ axes.T


@compiled
def _path(X: Floats, y: Floats, starts: Ints, ridges: Floats, scores: Floats) -> Floats:
    """From g = 0. `scores` hold the intercepts too."""
    path, weights = np.empty((len(ridges), X.shape[1])), np.zeros(X.shape[1])
    loss, wrong = log_loss(y, scores)
    for place, ridge in enumerate(ridges):
        for _ in range(_MOST_STEPS):
            neg_grad, curvature = y * wrong / len(y), (wrong * (1 - wrong) + 1e-12) / len(y)
            step = _newton_step(X, starts, ridge, weights, neg_grad, curvature)
            shift = X @ step
            shift += _intercept_steps(neg_grad - curvature * shift, curvature, starts)
            finished = step @ step <= _LAST_STEP**2 * (weights @ weights)
            ceiling = loss / len(y) + ridge * (weights @ weights) / 2 + 1e-12
            while True:
                loss, wrong = log_loss(y, scores + shift)
                if not loss / len(y) + ridge * np.sum((weights + step) ** 2) / 2 > ceiling:
                    break
                step /= 2
                shift /= 2
            weights += step
            scores += shift
            if finished:
                break
        path[place] = weights
    return path


@compiled
def _intercept_steps(neg_grad: Floats, curvature: Floats, starts: Ints) -> Floats:
    """For each row, the Newton step that its task's intercept would take alone."""
    steps = np.empty(len(neg_grad))
    for m in range(len(starts) - 1):
        rows = slice(starts[m], starts[m + 1])
        steps[rows] = neg_grad[rows].sum() / curvature[rows].sum()
    return steps


@compiled
def _hessian_times(X: Floats, starts: Ints, curvature: Floats, centres: Floats, direction: Floats) -> Floats:
    """Without the ridge. A row is used twice while it is at hand, so X is read only once."""
    product = np.zeros(len(direction))
    for m, offset in enumerate(centres @ direction):
        for i in range(starts[m], starts[m + 1]):
            x, score = X[i], -offset
            for j in range(len(x)):
                score += x[j] * direction[j]
            push = curvature[i] * score
            for j in range(len(x)):
                product[j] += push * x[j]
    return product


@compiled
def _newton_step(X: Floats, starts: Ints, ridge: float, weights: Floats, neg_grad: Floats, curvature: Floats) -> Floats:
    """The step in g, given that the intercepts follow it and take up what they can of the gradient."""
    neg_grad = neg_grad - curvature * _intercept_steps(neg_grad, curvature, starts)
    residual, centres = -ridge * weights, np.zeros((len(starts) - 1, len(weights)))
    for m, centre in enumerate(centres):  # Each task's mean row, weighted by curvature.
        total = curvature[starts[m] : starts[m + 1]].sum()
        for i in range(starts[m], starts[m + 1]):
            x, push, share = X[i], neg_grad[i], curvature[i] / total
            for j in range(len(x)):
                residual[j] += push * x[j]
                centre[j] += share * x[j]
    step, direction, size = np.zeros(len(weights)), residual.copy(), residual @ residual
    goal = _STEP_ACCURACY**2 * size + _NO_GRADIENT**2
    for _ in range(_MOST_STEPS):
        if size <= goal:
            break
        product = _hessian_times(X, starts, curvature, centres, direction) + ridge * direction
        length = size / (direction @ product)
        step += length * direction
        residual -= length * product
        before, size = size, residual @ residual
        direction = residual + size / before * direction
    return step
