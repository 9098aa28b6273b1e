"""Minimise  mean_i log(1 + exp(-y_i (x_i'g + b[task_i])))  +  ridge ||g||^2 / 2  over g and the intercepts b.

Newton's method, with each step found by conjugate gradients, so that the Hessian is never built.
"""

from collections.abc import Sequence

import numpy as np

from fmlada.arrays import Floats, Ints
from fmlada.maths.compiled import compiled

_LAST_STEP = 1e-2  # Relative to g. The error left after a Newton step is about the square of its length.
_STEP_ACCURACY = 1e-2
_MOST_STEPS = 100


def has_both_classes(y: Floats) -> bool:
    """If not, the intercept alone takes the task's loss to zero, and its rows say nothing about g."""
    return bool((y > 0).any() and (y < 0).any())


def log_odds(y: Floats) -> float:
    """The best intercept at g = 0."""
    return float(np.log(np.sum(y > 0) / np.sum(y < 0)))


def logistic_path(Xs: Sequence[Floats], ys: Sequence[Floats], ridges: Floats) -> Floats:
    """One g for all the tasks at each of the falling `ridges`: (ridges, features)."""
    path = np.zeros((len(ridges), Xs[0].shape[1]))
    useful = [m for m, y in enumerate(ys) if has_both_classes(y)]
    if not useful:
        return path
    X, y = np.ascontiguousarray(np.vstack([Xs[m] for m in useful])), np.concatenate([ys[m] for m in useful])
    sizes = [len(ys[m]) for m in useful]
    starts, scores = np.cumsum([0, *sizes]), np.repeat([log_odds(ys[m]) for m in useful], sizes)
    weights = np.zeros(X.shape[1])
    for cell, ridge in enumerate(ridges):
        _minimise(X, y, starts, ridge, weights, scores)
        path[cell] = weights
    return path


@compiled
def _minimise(X: Floats, y: Floats, starts: Ints, ridge: float, weights: Floats, scores: Floats) -> None:
    """Move `weights` in place, and with them `scores`, which hold the intercepts too."""
    value = _objective(y, ridge, weights, scores)
    for _ in range(_MOST_STEPS):
        doubt = 1 / (1 + np.exp(y * scores))
        pull, curvature = y * doubt / len(y), (doubt * (1 - doubt) + 1e-12) / len(y)
        step = _newton_step(X, starts, ridge, weights, pull, curvature)
        shift = X @ step
        shift += _intercept_steps(pull - curvature * shift, curvature, starts)
        finished = step @ step <= _LAST_STEP**2 * (weights @ weights)
        ceiling = value + 1e-12
        while True:
            value = _objective(y, ridge, weights + step, scores + shift)
            if not value > ceiling:
                break
            step /= 2
            shift /= 2
        weights += step
        scores += shift
        if finished:
            return


@compiled
def _objective(y: Floats, ridge: float, weights: Floats, scores: Floats) -> float:
    loss = 0.0
    for i in range(len(y)):
        loss += max(-y[i] * scores[i], 0.0) + np.log(1 + np.exp(-abs(scores[i])))
    return loss / len(y) + ridge * np.sum(weights**2) / 2


@compiled
def _intercept_steps(pull: Floats, curvature: Floats, starts: Ints) -> Floats:
    """For each row, the Newton step that its task's intercept would take alone."""
    steps = np.empty(len(pull))
    for m in range(len(starts) - 1):
        rows = slice(starts[m], starts[m + 1])
        steps[rows] = pull[rows].sum() / curvature[rows].sum()
    return steps


@compiled
def _newton_step(X: Floats, starts: Ints, ridge: float, weights: Floats, pull: Floats, curvature: Floats) -> Floats:
    """The step in g, given that the intercepts follow it and take up what they can of every pull."""
    residual = (pull - curvature * _intercept_steps(pull, curvature, starts)) @ X - ridge * weights
    step, direction, size = np.zeros(len(weights)), residual.copy(), residual @ residual
    goal = _STEP_ACCURACY**2 * size + 1e-30
    for _ in range(_MOST_STEPS):
        if size <= goal:
            break
        push = curvature * (X @ direction)
        bend = (push - curvature * _intercept_steps(push, curvature, starts)) @ X + ridge * direction
        length = size / (direction @ bend)
        step += length * direction
        residual -= length * bend
        before, size = size, residual @ residual
        direction = residual + size / before * direction
    return step
