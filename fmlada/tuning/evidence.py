"""The dense end of the family, p = 2, where the data can weigh every setting without any folds.

Model: y_m = X_m (u + v_m) + noise, with u shared and v_m a task's own, all normal. Each pair of prior variances
gives a ridge fit with some sharing. The fits are averaged by their marginal likelihood (empirical Bayes).
"""

import numpy as np

from fmlada.arrays import Floats
from fmlada.fitting import Prepared

# The variance that u, or v_m, gives the scores, as a multiple of the noise's.
SIGNALS = np.array([0.0, *np.geomspace(0.003, 300, 11)])
_TEMPERING = 2.0  # The likelihood is too sure of itself: labels are not normal, and rows may be related.


def _compressed(X: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """Orthogonal rows A, their squared lengths, and t, such that A'A = X'X and A't = X'y."""
    tall = len(X) > X.shape[1]
    squares, vectors = np.linalg.eigh(X.T @ X if tall else X @ X.T)
    real = squares > 1e-10 * squares.max(initial=1.0)
    squares, vectors = squares[real], vectors[:, real]
    if tall:
        return (vectors * np.sqrt(squares)).T, squares, y @ X @ vectors / np.sqrt(squares)
    return vectors.T @ X, squares, y @ vectors


def evidence_ridge(prepared: Prepared) -> Floats:
    """G: (features, tasks)."""
    ys = [y - mean for y, mean in zip(prepared.ys, prepared.label_means, strict=True)]
    useful = [m for m, y in enumerate(ys) if len(y) > 1 and np.ptp(y) > 0]
    G = np.zeros_like(prepared.feature_means)
    if not useful:
        return G
    # A rare class makes labels vary less, but should not make a task count for less.
    ys = [ys[m] / (1.0 if prepared.continuous else ys[m].std()) for m in useful]
    blocks = [_compressed(prepared.Xs[m], y) for m, y in zip(useful, ys, strict=True)]
    A, squares, t = (np.concatenate(part) for part in zip(*blocks, strict=True))
    ends = np.cumsum([len(block[1]) for block in blocks])[:-1]
    energy, freedom, variances = sum(y @ y for y in ys), sum(len(y) - 1 for y in ys), SIGNALS / len(G)

    fits, evidence = [], []
    for own in variances:
        # Integrating out the v_m only rescales the compressed rows. One more factorisation then serves every u.
        shrink = 1 / np.sqrt(1 + own * squares)
        B, values, s = _compressed(A * shrink[:, None], t * shrink)
        damping = 1 + np.outer(variances, values)
        residual = energy - t**2 @ (1 - shrink**2) - (1 - 1 / damping) @ s**2
        log_determinant = np.log(damping).sum(axis=1) - 2 * np.log(shrink).sum()
        evidence.append(-(log_determinant + freedom * np.log(np.maximum(residual, 1e-12 * energy))) / 2)
        fits.append(variances[:, None] * (s / damping) @ B)

    weights = np.exp((np.array(evidence) - np.max(evidence)) / _TEMPERING)
    weights[0] *= len(variances) - 1  # Beforehand, tasks are as likely to be the same as to differ at all.
    weights[0, 0] = 0.0  # No signal at all: that fit is zero, and would only dilute the others.
    weights /= weights.sum() or 1.0
    for own, shares, us in zip(variances, weights, fits, strict=True):
        u = shares @ us
        pulls = own * (shares.sum() * t - A @ u) / (1 + own * squares)
        G += u[:, None]
        for m, rows, pull in zip(useful, np.split(A, ends), np.split(pulls, ends), strict=True):
            G[:, m] += pull @ rows
    return G
