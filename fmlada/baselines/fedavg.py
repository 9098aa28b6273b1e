"""FedAvg on  the mean logistic loss of all sites' rows  +  ridge ||g||^2 / 2,  with a free intercept a site.

Each round, every site takes gradient steps from the shared g, and the server averages the results by size.
With one local step the limit is the pooled model; with more, the sites drift and it lies only near it.
The candidates are `RIDGES`: one run lowers the ridge through them, with `ROUNDS_PER_CELL` rounds at each.
"""

from collections.abc import Iterable, Iterator
from itertools import repeat

import numpy as np

from fmlada._utils.jit import compiled
from fmlada._utils.typing import Floats
from fmlada.baselines.hinge import has_both_classes
from fmlada.baselines.squares import RIDGES, every, in_every_task
from fmlada.fitting import Prepared
from fmlada.model_selection.method import Baseline

LOCAL_STEPS = 5
ROUNDS_PER_CELL = 8
_BLOCK = 512  # Rows. They are still in the processor's cache when they are needed again.
_MOST_CURVATURE = 0.25  # Of the logistic loss, as a function of the score.


def log_odds(y: Floats) -> float:
    """The best intercept at g = 0."""
    return float(np.log(np.sum(y > 0) / np.sum(y < 0)))


@compiled
def site_step(
    X: Floats, y: Floats, weights: Floats, intercept: float, ridge: float, rate: float, steps: int
) -> tuple[Floats, float]:
    """The weights, which the site sends, and the intercept, which it keeps, after `steps` gradient steps."""
    for _ in range(steps):
        neg_grad, total = np.zeros(len(weights)), 0.0
        for first in range(0, len(y), _BLOCK):
            rows, labels = X[first : first + _BLOCK], y[first : first + _BLOCK]
            neg_grads = labels / (len(y) * (1 + np.exp(labels * (rows @ weights + intercept))))
            neg_grad += neg_grads @ rows
            total += neg_grads.sum()
        weights = weights + rate * (neg_grad - ridge * weights)
        intercept += total / _MOST_CURVATURE
    return weights, intercept


def rounds(
    prepared: Prepared, ridges: Iterable[float], steps: int = LOCAL_STEPS, work: Iterable[Floats] | None = None
) -> Iterator[Floats]:
    """Run one round for each of `ridges`, and yield the shared g after it.

    `work` gives, round by round, the share of `steps` that each site takes. One that takes none is not averaged.
    """
    useful = [m for m, y in enumerate(prepared.ys) if has_both_classes(y)]
    Xs, ys = [np.ascontiguousarray(prepared.Xs[m]) for m in useful], [prepared.ys[m] for m in useful]
    sizes, intercepts = np.array([len(y) for y in ys]), [log_odds(y) for y in ys]
    shares = sizes / sizes.sum()
    # Averaged by size, so that one tiny site with steep curvature does not slow all the others.
    curvature = (
        _MOST_CURVATURE
        * shares
        @ ([np.linalg.eigvalsh(X.T @ X if len(X) > X.shape[1] else X @ X.T)[-1] for X in Xs] / sizes)
    )
    weights = np.zeros(prepared.Xs[0].shape[1])
    sent = np.empty((len(useful), len(weights)))
    for ridge, done in zip(ridges, repeat(np.ones(len(prepared.ys))) if work is None else work, strict=False):
        rate, taken = 1 / (curvature + ridge), np.rint(steps * done[useful])
        for m, (X, y) in enumerate(zip(Xs, ys, strict=True)):
            sent[m], intercepts[m] = site_step(X, y, weights, intercepts[m], ridge, rate, int(taken[m]))
        if (heard := sizes * (taken > 0)).any():
            weights = heard / heard.sum() @ sent
        yield weights


def candidates(prepared: Prepared) -> Floats:
    path = every(ROUNDS_PER_CELL, rounds(prepared, np.repeat(RIDGES, ROUNDS_PER_CELL)))
    return in_every_task(path, len(prepared.ys))


METHOD = Baseline("FedAvg", {"binary": candidates})
