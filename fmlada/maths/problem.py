"""The square loss of all tasks, in a form whose size stops growing once a task has d rows.

Each task owns one segment of `target` and of every row of `columns`:

    rows in the task    segment of columns[j]    segment of target    so target - columns' G is
    n < d  (wide)       X[:, j] / sqrt(N)        y / sqrt(N)          the residual
    n >= d (tall)       (X'X)[j] / N             X'y / N              minus the gradient

That last vector is the *state* of a G. Changing a weight changes it in the same way in both forms.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fmlada.arrays import Floats, Ints
from fmlada.maths.compiled import compiled, inlined
from fmlada.maths.prox import largest_lam


class Problem(NamedTuple):
    columns: Floats  # (d, total length of the segments)
    target: Floats
    starts: Ints  # (tasks + 1,): where each task's segment begins
    curvature: Floats  # (d, tasks): the diagonals of X'X / N
    energy: Floats  # (tasks,): y'y / N
    sizes: Ints  # (tasks,): n


def make_problem(Xs: Iterable[Floats], ys: Sequence[Floats]) -> Problem:
    """One pass over the rows, a task at a time. Nothing is centred or scaled here."""
    sizes, start = [len(y) for y in ys], 0
    for m, (X, y) in enumerate(zip(Xs, ys, strict=True)):
        features = X.shape[1]
        if m == 0:
            length = sum(min(size, features) for size in sizes)
            columns, target = np.empty((features, length)), np.empty(length)
        end = start + min(len(y), features)
        columns[:, start:end], target[start:end] = (X.T.dot(X), y.dot(X)) if len(y) >= features else (X.T, y)
        start = end
    return joined(columns, target, np.array([y.dot(y) for y in ys]), np.array(sizes))


def joined(columns: Floats, target: Floats, energy: Floats, sizes: Ints) -> Problem:
    """From all tasks' segments side by side, as plain sums. Those are divided by N in place."""
    return Problem(*_normalised(columns, target, energy, sizes), sizes)


def segments_of(problem: Problem) -> list[tuple[Floats, Floats]]:
    """Each task's part of `columns` and of `target`."""
    return [(problem.columns[:, a:b], problem.target[a:b]) for a, b in pairwise(problem.starts)]


@compiled
def _normalised(
    columns: Floats, target: Floats, energy: Floats, sizes: Ints
) -> tuple[Floats, Floats, Ints, Floats, Floats]:
    total, curvature, starts = sizes.sum(), np.empty((len(columns), len(sizes))), np.zeros(len(sizes) + 1, np.int64)
    for m in range(len(sizes)):
        starts[m + 1] = starts[m] + min(sizes[m], len(columns))
        tall = sizes[m] >= len(columns)
        scale = 1 / total if tall else 1 / np.sqrt(total)
        segment = range(np.uint64(starts[m]), np.uint64(starts[m + 1]))
        for i in segment:
            target[i] *= scale
        for j in range(len(columns)):
            squares = 0.0
            for i in segment:
                columns[j, i] *= scale
                squares += columns[j, i] ** 2
            curvature[j, m] = columns[j, starts[m] + j] if tall else squares
    return columns, target, starts, curvature, energy / total


@inlined
def is_tall(problem: Problem, m: int) -> bool:
    return bool(problem.starts[m + 1] - problem.starts[m] == len(problem.columns))


@inlined
def share_of(problem: Problem, m: int) -> float:
    return float(problem.sizes[m] / problem.sizes.sum())


@inlined
def segment_of(problem: Problem, m: int) -> range:
    # Unsigned indices spare the check for negative ones, which would stop loops from vectorising.
    return range(np.uint64(problem.starts[m]), np.uint64(problem.starts[m + 1]))


@inlined
def pull_on(problem: Problem, state: Floats, j: int, m: int) -> float:
    """Minus the loss's derivative by G[j, m]."""
    if is_tall(problem, m):
        return float(state[problem.starts[m] + j])
    total = 0.0
    for i in segment_of(problem, m):
        total += problem.columns[j, i] * state[i]
    return total


@inlined
def cross_product(problem: Problem, j: int, k: int, m: int) -> float:
    """Entry j, k of task m's X'X / N: were column k the state, this would be the pull on j."""
    return pull_on(problem, problem.columns[k], j, m)


@inlined
def shift_state(problem: Problem, state: Floats, j: int, m: int, step: float) -> None:
    """Account for G[j, m] having grown by `step`."""
    for i in segment_of(problem, m):
        state[i] -= step * problem.columns[j, i]


@compiled
def state_of(problem: Problem, G: Floats) -> Floats:
    state = problem.target.copy()
    for j in range(G.shape[0]):
        for m in range(G.shape[1]):
            if G[j, m] != 0.0:
                shift_state(problem, state, j, m, G[j, m])
    return state


@compiled
def pulls_of(problem: Problem, state: Floats) -> Floats:
    """Minus the loss's gradient, shaped like G."""
    pulls = np.empty(problem.curvature.shape)
    for j in range(len(pulls)):
        for m in range(len(problem.energy)):
            pulls[j, m] = pull_on(problem, state, j, m)
    return pulls


@inlined
def score_moments(problem: Problem, G: Floats, state: Floats, m: int) -> tuple[float, float]:
    """y's / N and s's / N for task m's scores s = X g."""
    agreement = strength = 0.0
    tall, start = is_tall(problem, m), np.uint64(problem.starts[m])
    for i in segment_of(problem, m):
        fitted = problem.target[i] - state[i]
        factor = G[i - start, m] if tall else fitted
        agreement += factor * problem.target[i]
        strength += factor * fitted
    return agreement, strength


def score_spreads(columns: Floats, rows: int, rules: Floats) -> Floats:
    """The root mean square of X g for each g of `rules`. `columns` is X'X if it is square, and otherwise X'."""
    products = np.ascontiguousarray(rules) @ columns
    squares = np.einsum("ij,ij->i", products, rules if len(columns) == columns.shape[1] else products)
    return np.sqrt(np.maximum(squares, 0) / max(rows, 1))


def lam_max(problem: Problem, p: float, sharing: float) -> float:
    """The smallest lam at which no single row, moved alone from G = 0, lowers the objective."""
    return largest_lam(pulls_of(problem, problem.target), problem.curvature, p, sharing)
