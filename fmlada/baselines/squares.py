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
        return np.array([self.minimiser(ridge) for ridge in ridges])

    def gradient(self, weights: Floats, ridge: float) -> Floats:
        return self.axes @ (self.variances * (weights @ self.axes) - self.pull) + ridge * weights

    def minimiser_within(self, basis: Floats, ridge: float) -> Floats:
        """The best g among combinations of the orthonormal columns of `basis`."""
        overlap = basis.T @ self.axes
        hessian = (overlap * self.variances) @ overlap.T + ridge * np.eye(len(overlap))
        return basis @ np.linalg.solve(hessian, overlap @ self.pull)


def centred_labels(y: Floats) -> Floats:
    return y - y.sum() / max(len(y), 1)


def square_loss(X: Floats, y: Floats) -> SquareLoss:
    rows = max(len(y), 1)
    left, lengths, right = np.linalg.svd(X, full_matrices=False)
    return SquareLoss(right.T, lengths**2 / rows, lengths * (centred_labels(y) @ left) / rows)
