"""A task's part in a round of `admm`. It needs no other task, so it runs in one process or at a site alike."""

from typing import NamedTuple

import numpy as np

from fmlada.arrays import Floats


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
    if len(block) == block.shape[1]:
        values, basis = np.linalg.eigh(block * unit)
    else:
        basis, singular, _ = np.linalg.svd(block, full_matrices=False)
        values = singular**2
    real = values > 1e-12 * values.max(initial=1.0)
    return Spectrum(unit, basis[:, real], values[real])


def task_step(spectrum: Spectrum, pull: Floats, anchors: Floats, stiffness: Floats | float) -> Floats:
    """Minimise the task's loss plus stiffness / 2 * sum_j curvature_j (g_j - anchor_j)^2, where `pull` is X'y.

    `anchors` is one vector, or one a row with a column of stiffnesses.
    """
    unit, basis, values = spectrum
    scaled = np.divide(anchors, unit, out=np.zeros_like(anchors), where=unit > 0)
    correction = ((pull * unit) @ basis - values * (scaled @ basis)) / (values + stiffness)
    return anchors + unit * (correction @ basis.T)
