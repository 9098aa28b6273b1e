"""||y - mean(y) - X g||^2 / (2n)  +  ridge ||g||^2 / 2,  for centred X, in a form that serves every ridge."""

from typing import NamedTuple

import numpy as np

from fmlada.arrays import Floats


class SquareLoss(NamedTuple):
    """X'X / n is axes diag(variances) axes'. There are no more axes than rows, so wide data stays small."""

    axes: Floats  # (features, rank)
    variances: Floats
    pull: Floats  # X'y / n, along the axes.

    def minimiser(self, ridge: float) -> Floats:
        return self.axes @ (self.pull / (self.variances + ridge))

    def path(self, ridges: Floats) -> Floats:
        return self.pull / (self.variances + ridges[:, None]) @ self.axes.T

    def bend(self, direction: Floats) -> Floats:
        """X'X / n times it."""
        return self.axes @ (self.variances * (direction @ self.axes))

    def gradient(self, weights: Floats, ridge: float) -> Floats:
        return self.axes @ (self.variances * (weights @ self.axes) - self.pull) + ridge * weights


def centred_labels(y: Floats) -> Floats:
    return y - y.sum() / max(len(y), 1)


def square_loss(X: Floats, y: Floats) -> SquareLoss:
    rows = max(len(y), 1)
    if len(X) > X.shape[1]:
        variances, axes = np.linalg.eigh(X.T @ X / rows)
        return SquareLoss(axes, np.maximum(variances, 0.0), centred_labels(y) @ X @ axes / rows)
    left, lengths, right = np.linalg.svd(X, full_matrices=False)
    return SquareLoss(right.T, lengths**2 / rows, lengths * (centred_labels(y) @ left) / rows)
