"""Ridge fits: the dense start, and the factorisations from which `irls` and `admm` solve theirs."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from fmlada.arrays import Floats
from fmlada.maths.problem import Problem, is_tall, pulls_of, state_of


def _inverse_scale(curvature: Floats) -> Floats:
    return np.divide(1.0, np.sqrt(curvature), out=np.zeros_like(curvature), where=curvature > 0)


def ridge_start(problem: Problem) -> Floats:
    """Each task's own ridge fit. A column's penalty equals its curvature, so units do not matter."""
    unit = _inverse_scale(problem.curvature)
    pulls = pulls_of(problem, problem.target)

    def times(flat: Floats) -> Floats:
        G = flat.reshape(unit.shape) * unit
        return ((pulls - pulls_of(problem, state_of(problem, G))) * unit).ravel() + flat

    system = LinearOperator((unit.size, unit.size), times, dtype=float)
    return cg(system, (pulls * unit).ravel(), rtol=1e-4)[0].reshape(unit.shape) * unit


class Spectrum(NamedTuple):
    """One task's X'X / N, as diag(1 / unit) basis diag(values) basis' diag(1 / unit), with no zero values."""

    unit: Floats  # (d,): the weight that gives each column unit curvature; 0 for a constant column
    basis: Floats  # (d, rank), orthonormal
    values: Floats  # (rank,)


def spectra(problem: Problem) -> list[Spectrum]:
    found = []
    for m, unit in enumerate(_inverse_scale(problem.curvature).T):
        block = problem.columns[:, problem.starts[m] : problem.starts[m + 1]] * unit[:, None]
        if is_tall(problem, m):
            values, basis = np.linalg.eigh(block * unit)
        else:
            basis, singular, _ = np.linalg.svd(block, full_matrices=False)
            values = singular**2
        real = values > 1e-12 * values.max(initial=1.0)
        found.append(Spectrum(unit, basis[:, real], values[real]))
    return found
