"""Ridge regression in a form that serves every ridge, and what the methods' grids have in common."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from fmlada._utils.linalg import compress, gram_eigen
from fmlada._utils.typing import Floats


class RidgeLoss(NamedTuple):
    """||y - mean(y) - X g||^2 / (2n)  +  ridge ||g||^2 / 2,  for centred X.

    X'X / n is axes diag(variances) axes'. There are no more axes than rows, so wide data stays small.
    """

    axes: Floats  # (features, rank)
    variances: Floats
    neg_grad: Floats  # X'y / n, along the axes.

    def minimiser(self, ridge: float) -> Floats:
        return self.axes @ (self.neg_grad / (self.variances + ridge))

    def hessian_times(self, direction: Floats) -> Floats:
        """X'X / n times it."""
        return self.axes @ (self.variances * (direction @ self.axes))

    def gradient(self, weights: Floats, ridge: float) -> Floats:
        return self.axes @ (self.variances * (weights @ self.axes) - self.neg_grad) + ridge * weights


def centred_labels(y: Floats) -> Floats:
    return y - y.sum() / max(len(y), 1)


def square_loss(X: Floats, y: Floats) -> RidgeLoss:
    rows = max(len(y), 1)
    squares, axes = gram_eigen(compress(X))
    return RidgeLoss(axes, squares / rows, centred_labels(y) @ X @ axes / rows)


# These multiply ||g||^2 / 2 beside a mean loss. Aligned features have a spread near 1, which sets the scale.
RIDGES = np.geomspace(1e3, 1e-5, 25)


def every(stride: int, rounds: Iterable[Floats]) -> Floats:
    """G at the end of each run of `stride` rounds, stacked."""
    return np.array(list(islice(rounds, stride - 1, None, stride)))


def in_every_task(path: Floats, tasks: int) -> Floats:
    """From one weight vector a candidate to (candidates, features, tasks)."""
    return np.repeat(path[:, :, None], tasks, axis=2)
