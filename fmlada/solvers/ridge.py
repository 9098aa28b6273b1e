"""Ridge fits: the dense start, and the factorisations from which `irls` and `admm` solve theirs."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from fmlada._utils.linalg import gram_eigen
from fmlada._utils.typing import Floats
from fmlada.datafits.quadratic import Quadratic, neg_gradient, residual_of, segments_of


def inverse_scale(curvature: Floats) -> Floats:
    """The weight that gives each column unit curvature; 0 for a constant column."""
    return np.divide(1.0, np.sqrt(curvature), out=np.zeros_like(curvature), where=curvature > 0)


class Spectrum(NamedTuple):
    """One task's X'X, as diag(1 / unit) basis diag(values) basis' diag(1 / unit), with no zero values."""

    unit: Floats  # (d,)
    basis: Floats  # (d, rank), orthonormal
    values: Floats  # (rank,)


def spectrum_of(columns: Floats, curvature: Floats) -> Spectrum:
    """`columns` is X'X if it is square, and otherwise X'. `curvature` is the diagonal of X'X."""
    unit = inverse_scale(curvature)
    block = columns * unit[:, None]
    values, basis = gram_eigen(block * unit if len(block) == block.shape[1] else block)
    return Spectrum(unit, basis, values)


def local_update(spectrum: Spectrum, neg_grad: Floats, anchors: Floats, rho: Floats | float) -> Floats:
    """Minimise the task's loss plus rho / 2 * sum_j curvature_j (g_j - anchor_j)^2, where `neg_grad` is X'y.

    `anchors` is one vector, or one a row with a column of stiffnesses.
    """
    unit, basis, values = spectrum
    scaled = np.divide(anchors, unit, out=np.zeros_like(anchors), where=unit > 0)
    correction = ((neg_grad * unit) @ basis - values * (scaled @ basis)) / (values + rho)
    return anchors + unit * (correction @ basis.T)


def ridge_start(quadratic: Quadratic) -> Floats:
    """Each task's own ridge fit. A column's penalty equals its curvature, so units do not matter."""
    unit = inverse_scale(quadratic.curvature)
    neg_grads = neg_gradient(quadratic, quadratic.target)

    def times(flat: Floats) -> Floats:
        G = flat.reshape(unit.shape) * unit
        return ((neg_grads - neg_gradient(quadratic, residual_of(quadratic, G))) * unit).ravel() + flat

    system = LinearOperator((unit.size, unit.size), times, dtype=float)
    return cg(system, (neg_grads * unit).ravel(), rtol=1e-4)[0].reshape(unit.shape) * unit


def spectra(quadratic: Quadratic) -> list[Spectrum]:
    return [spectrum_of(columns, quadratic.curvature[:, m]) for m, (columns, _) in enumerate(segments_of(quadratic))]
