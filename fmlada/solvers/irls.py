"""The paper's solver: iteratively reweighted least squares, from a dense ridge fit.

Each iteration turns Q, replaces every row's penalty by the parabola that touches it, and solves the ridge
problem that results. That never raises the smoothed objective, in which r^2 + eps stands for r^2.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from fmlada.arrays import Floats
from fmlada.maths.penalty import row_sizes
from fmlada.maths.problem import Problem, pulls_of
from fmlada.maths.rotation import turned_problem
from fmlada.maths.task_step import Spectrum
from fmlada.solvers.job import Job, Step
from fmlada.solvers.ridge import ridge_start, spectra

# In units of `natural_sizes`.
SMOOTHING = 1e-7
CUT_OFF = 1e-4  # Rows only approach zero, so smaller ones are reported as zero.
TOLERANCE = 2e-12


def natural_sizes(problem: Problem) -> Floats:
    """For each row, the size at which its feature alone would vary the scores as much as the labels vary."""
    curvature = problem.curvature.max(axis=1)
    return np.sqrt(problem.energy.sum() / np.where(curvature > 0, curvature, curvature.max()))


def _ridge(A: Floats, t: Floats) -> Floats:
    """Minimise ||t - A u||^2 + ||u||^2 through the smaller of A's two Gram matrices."""
    if len(A) <= A.shape[1]:
        return np.linalg.solve(A @ A.T + np.eye(len(A)), t) @ A
    return np.linalg.solve(A.T @ A + np.eye(A.shape[1]), t @ A).astype(float)


def _weighted_ridge(factors: list[Spectrum], scales: Floats, pulls: Floats, slack: Floats, sharing: float) -> Floats:
    """Minimise the loss plus sum_j r(G_j)^2 / (2 slack_j^2), which stays finite as a row vanishes.

    With g_m = slack (sqrt(sharing) u + sqrt(1 - sharing) v_m) the penalty is a plain ridge on u and the v_m.
    Each task eliminates its v_m by whitening its rows, and one system for u remains.
    """
    tasks = [
        ((basis * np.sqrt(values)).T * (scale * slack), (pull * unit) @ basis / np.sqrt(values))
        for (unit, basis, values), scale, pull in zip(factors, scales.T, pulls.T, strict=True)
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


def reweight(job: Job) -> Iterator[tuple[Floats, bool]]:
    """Yield each G before the cut-off, and whether it is the last."""
    problem, (p, lam, sharing) = job.problem, job.penalty
    factors, scales = spectra(problem), np.sqrt(problem.curvature)
    eps = (SMOOTHING * natural_sizes(problem)) ** 2
    G = ridge_start(problem)
    yield G, False
    for _ in range(job.max_iter):
        turned = turned_problem(problem, G, job.rotation)
        weight = lam * p * (row_sizes(G, sharing) ** 2 + eps) ** (p / 2 - 1)
        # Below this floor the systems would be singular in floating point; the penalty is then immaterial.
        weight = np.maximum(weight, 1e-12 * problem.curvature.max(axis=1))
        before, G = (
            G,
            _weighted_ridge(factors, scales, pulls_of(turned, turned.target), weight**-0.5, sharing),
        )
        gain = np.sum((problem.curvature + weight[:, None]) * (G - before) ** 2)
        converged = bool(gain <= TOLERANCE * problem.energy.sum())
        yield G, converged
        if converged:
            return


def iterate(job: Job) -> Iterator[Step]:
    smallest = CUT_OFF * natural_sizes(job.problem)
    for G, converged in reweight(job):
        yield Step(np.where((np.linalg.norm(G, axis=1) > smallest)[:, None], G, 0.0), converged)
