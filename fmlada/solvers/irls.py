"""The paper's solver: iteratively reweighted least squares, from a dense ridge fit.

Each iteration updates Q, replaces every row's penalty by the parabola that touches it, and solves the ridge
problem that results. That never raises the smoothed objective, in which r^2 + eps stands for r^2.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from fmlada._utils.typing import Floats
from fmlada.datafits.quadratic import Quadratic, neg_gradient
from fmlada.penalties.l2p import row_sizes
from fmlada.solvers.base import Problem, Step
from fmlada.solvers.ridge import Spectrum, ridge_start, spectra

# In units of `natural_sizes`.
SMOOTHING = 1e-7
CUT_OFF = 1e-4  # Rows only approach zero, so smaller ones are reported as zero.
TOLERANCE = 2e-12


def natural_sizes(quadratic: Quadratic) -> Floats:
    """For each row, the size at which its feature alone would vary the scores as much as the labels vary."""
    curvature = quadratic.curvature.max(axis=1)
    return np.sqrt(quadratic.yty.sum() / np.where(curvature > 0, curvature, curvature.max()))


def _ridge(A: Floats, t: Floats) -> Floats:
    """Minimise ||t - A u||^2 + ||u||^2 through the smaller of A's two Gram matrices."""
    if len(A) <= A.shape[1]:
        return np.linalg.solve(A @ A.T + np.eye(len(A)), t) @ A
    return np.linalg.solve(A.T @ A + np.eye(A.shape[1]), t @ A).astype(float)


def _weighted_ridge(
    factors: list[Spectrum], scales: Floats, neg_grads: Floats, slack: Floats, sharing: float
) -> Floats:
    """Minimise the loss plus sum_j r(G_j)^2 / (2 slack_j^2), which stays finite as a row vanishes.

    With g_m = slack (sqrt(sharing) u + sqrt(1 - sharing) v_m) the penalty is a plain ridge on u and the v_m.
    Each task eliminates its v_m by whitening its rows, and one system for u remains.
    """
    tasks = [
        ((basis * np.sqrt(values)).T * (scale * slack), (neg_grad * unit) @ basis / np.sqrt(values))
        for (unit, basis, values), scale, neg_grad in zip(factors, scales.T, neg_grads.T, strict=True)
    ]
    if sharing == 0.0:
        return slack[:, None] * np.column_stack([_ridge(A, t) for A, t in tasks])
    whitened = []
    for A, t in tasks:
        lower = cholesky((1 - sharing) * (A @ A.T) + np.eye(len(A)), lower=True, check_finite=False)
        whitened.append(solve_triangular(lower, np.column_stack([A, t]), lower=True, check_finite=False))
    stacked = np.vstack(whitened)
    common = np.sqrt(sharing) * _ridge(np.sqrt(sharing) * stacked[:, :-1], stacked[:, -1])
    own = [(block[:, -1] - block[:, :-1] @ common) @ block[:, :-1] for block in whitened]
    return slack[:, None] * (common[:, None] + (1 - sharing) * np.column_stack(own))


def reweight(problem: Problem) -> Iterator[tuple[Floats, bool]]:
    """Yield each G before the cut-off, and whether it is the last."""
    quadratic, (p, lam, sharing) = problem.datafit.at_zero, problem.l2p
    factors, scales = spectra(quadratic), np.sqrt(quadratic.curvature)
    eps = (SMOOTHING * natural_sizes(quadratic)) ** 2
    G = ridge_start(quadratic)
    yield G, False
    for _ in range(problem.max_iter):
        rotated = problem.datafit.quadratic(G)
        weight = lam * p * (row_sizes(G, sharing) ** 2 + eps) ** (p / 2 - 1)
        # Below this floor the systems would be singular in floating point; the penalty is then immaterial.
        weight = np.maximum(weight, 1e-12 * quadratic.curvature.max(axis=1))
        before, G = (
            G,
            _weighted_ridge(factors, scales, neg_gradient(rotated, rotated.target), weight**-0.5, sharing),
        )
        gain = np.sum((quadratic.curvature + weight[:, None]) * (G - before) ** 2)
        converged = bool(gain <= TOLERANCE * quadratic.yty.sum())
        yield G, converged
        if converged:
            return


def iterate(problem: Problem) -> Iterator[Step]:
    smallest = CUT_OFF * natural_sizes(problem.datafit.at_zero)
    for G, converged in reweight(problem):
        yield Step(np.where((np.linalg.norm(G, axis=1) > smallest)[:, None], G, 0.0), converged)
