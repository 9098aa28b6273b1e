"""The dense end of the family, p = 2, where the data can weigh every setting without any folds.

Model: y_m = X_m (u + v_m) + noise, with u shared and v_m a task's own, all normal. Each pair of prior variances
gives a ridge fit with some sharing. The fits are averaged by their marginal likelihood (empirical Bayes).
"""

import numpy as np

from fmlada._utils.linalg import gram_eigen
from fmlada._utils.typing import Floats
from fmlada.datafits.quadratic import Quadratic, is_tall, neg_gradient, segments_of

# The variance that u, or v_m, gives the scores, as a multiple of the noise's.
SIGNALS = np.array([0.0, *np.geomspace(0.003, 300, 11)])
_TEMPERING = 2.0  # The likelihood is too sure of itself: labels are not normal, and rows may be related.


def _orthogonal(compressed: Floats, Xty: Floats) -> tuple[Floats, Floats, Floats]:
    """Orthogonal rows A, their squared lengths, and t, such that A'A = X'X and A't = X'y."""
    squares, vectors = gram_eigen(compressed)
    return (vectors * np.sqrt(squares)).T, squares, Xty @ vectors / np.sqrt(squares)


def empirical_bayes_ridge(quadratic: Quadratic, has_units: bool) -> Floats:
    """G: (features, tasks)."""
    G, total, blocks = np.zeros_like(quadratic.curvature), quadratic.sizes.sum(), []
    useful = np.flatnonzero(quadratic.yty > 1e-20 * quadratic.yty.max()).tolist()
    if not useful:
        return G
    sizes, ytys, segments = quadratic.sizes[useful], total * quadratic.yty[useful], segments_of(quadratic)
    # A rare class makes labels vary less, but should not make a task count for less.
    spreads = np.ones(len(useful)) if has_units else np.sqrt(ytys / sizes)
    Xty = neg_gradient(quadratic, quadratic.target)
    for m, spread in zip(useful, spreads, strict=True):
        undone = total if is_tall(quadratic, m) else np.sqrt(total)
        blocks.append(_orthogonal(undone * segments[m][0], total * Xty[:, m] / spread))
    A, squares, t = (np.concatenate(part) for part in zip(*blocks, strict=True))
    ends = np.cumsum([len(block[1]) for block in blocks])[:-1]
    yty, freedom, variances = ytys @ spreads**-2, np.sum(sizes - 1), SIGNALS / len(G)

    basis = None
    if len(A) < len(G):  # The weights lie in the span of the rows, so work there.
        basis = gram_eigen(A.T)[1].T
        A = A @ basis.T

    fits, evidence = [], []
    for own in variances:
        # Integrating out the v_m only rescales the compressed rows. One more factorisation then serves every u.
        shrink = 1 / np.sqrt(1 + own * squares)
        shrunk, aim = A * shrink[:, None], t * shrink
        B, values, s = _orthogonal(shrunk.T @ shrunk, aim @ shrunk)
        damping = 1 + np.outer(variances, values)
        residual = yty - t**2 @ (1 - shrink**2) - (1 - 1 / damping) @ s**2
        log_determinant = np.log(damping).sum(axis=1) - 2 * np.log(shrink).sum()
        evidence.append(-(log_determinant + freedom * np.log(np.maximum(residual, 1e-12 * yty))) / 2)
        fits.append(variances[:, None] * (s / damping) @ B)

    weights = np.exp((np.array(evidence) - np.max(evidence)) / _TEMPERING)
    weights[0] *= len(variances) - 1  # Beforehand, tasks are as likely to be the same as to differ at all.
    weights[0, 0] = 0.0  # No signal at all: that fit is zero, and would only dilute the others.
    weights /= weights.sum() or 1.0
    neg_grads, shared = np.zeros_like(t), np.zeros(A.shape[1])
    for own, shares, us in zip(variances, weights, fits, strict=True):
        u = shares @ us
        neg_grads += own * (shares.sum() * t - A @ u) / (1 + own * squares)
        shared += u
    G += (shared if basis is None else shared @ basis)[:, None]
    for m, (rows, _, _), neg_grad in zip(useful, blocks, np.split(neg_grads, ends), strict=True):
        G[:, m] += neg_grad @ rows
    return G
