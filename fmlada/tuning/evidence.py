"""The dense end of the family, p = 2, where the data can weigh every setting without any folds.

Model: y_m = X_m (u + v_m) + noise, with u shared and v_m a task's own, all normal. Each pair of prior variances
gives a ridge fit with some sharing. The fits are averaged by their marginal likelihood (empirical Bayes).
"""

import numpy as np

from fmlada.arrays import Floats
from fmlada.maths.problem import Problem, is_tall, segments_of

# The variance that u, or v_m, gives the scores, as a multiple of the noise's.
SIGNALS = np.array([0.0, *np.geomspace(0.003, 300, 11)])
_TEMPERING = 2.0  # The likelihood is too sure of itself: labels are not normal, and rows may be related.


def _orthogonal(columns: Floats, target: Floats) -> tuple[Floats, Floats, Floats]:
    """Orthogonal rows A, their squared lengths, and t, such that A'A = X'X and A't = X'y.

    It takes X'X and X'y if `columns` is square, and otherwise X' and y.
    """
    tall = len(columns) == columns.shape[1]
    squares, vectors = np.linalg.eigh(columns if tall else columns.T @ columns)
    real = squares > 1e-10 * squares.max(initial=1.0)
    squares, vectors = squares[real], vectors[:, real]
    if tall:
        return (vectors * np.sqrt(squares)).T, squares, target @ vectors / np.sqrt(squares)
    return vectors.T @ columns.T, squares, target @ vectors


def evidence_ridge(problem: Problem, continuous: bool) -> Floats:
    """G: (features, tasks)."""
    G, total, blocks = np.zeros_like(problem.curvature), problem.sizes.sum(), []
    useful = np.flatnonzero(problem.energy > 1e-20 * problem.energy.max()).tolist()
    if not useful:
        return G
    sizes, energies, segments = problem.sizes[useful], total * problem.energy[useful], segments_of(problem)
    # A rare class makes labels vary less, but should not make a task count for less.
    spreads = np.ones(len(useful)) if continuous else np.sqrt(energies / sizes)
    for m, spread in zip(useful, spreads, strict=True):
        (columns, target), undone = segments[m], total if is_tall(problem, m) else np.sqrt(total)
        blocks.append(_orthogonal(undone * columns, undone * target / spread))
    A, squares, t = (np.concatenate(part) for part in zip(*blocks, strict=True))
    ends = np.cumsum([len(block[1]) for block in blocks])[:-1]
    energy, freedom, variances = energies @ spreads**-2, np.sum(sizes - 1), SIGNALS / len(G)

    basis = None
    if len(A) < len(G):  # The weights lie in the span of the rows, so work there.
        basis, lengths, _ = _orthogonal(A.T, t)
        basis /= np.sqrt(lengths)[:, None]
        A = A @ basis.T

    fits, evidence = [], []
    for own in variances:
        # Integrating out the v_m only rescales the compressed rows. One more factorisation then serves every u.
        shrink = 1 / np.sqrt(1 + own * squares)
        shrunk, aim = A * shrink[:, None], t * shrink
        B, values, s = _orthogonal(shrunk.T @ shrunk, aim @ shrunk)
        damping = 1 + np.outer(variances, values)
        residual = energy - t**2 @ (1 - shrink**2) - (1 - 1 / damping) @ s**2
        log_determinant = np.log(damping).sum(axis=1) - 2 * np.log(shrink).sum()
        evidence.append(-(log_determinant + freedom * np.log(np.maximum(residual, 1e-12 * energy))) / 2)
        fits.append(variances[:, None] * (s / damping) @ B)

    weights = np.exp((np.array(evidence) - np.max(evidence)) / _TEMPERING)
    weights[0] *= len(variances) - 1  # Beforehand, tasks are as likely to be the same as to differ at all.
    weights[0, 0] = 0.0  # No signal at all: that fit is zero, and would only dilute the others.
    weights /= weights.sum() or 1.0
    pulls, shared = np.zeros_like(t), np.zeros(A.shape[1])
    for own, shares, us in zip(variances, weights, fits, strict=True):
        u = shares @ us
        pulls += own * (shares.sum() * t - A @ u) / (1 + own * squares)
        shared += u
    G += (shared if basis is None else shared @ basis)[:, None]
    for m, (rows, _, _), pull in zip(useful, blocks, np.split(pulls, ends), strict=True):
        G[:, m] += pull @ rows
    return G
