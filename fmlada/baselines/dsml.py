"""DSML: each site minimises  ||y - X b||^2 / (2n) + lam ||b||_1  and sends  u = b + A X'(y - X b) / n.

Row j of A minimises  a'Ca / 2 - a_j + nu ||a||_1,  with C = X'X / n and nu = sqrt(log(d) / n).
The server keeps the rows of [u_1 .. u_M] whose norm passes a threshold (Wang, Kolar and Srebro 2016).
The candidates are each of `THRESHOLDS` with each of `LAM_RATIOS`.
"""

import numpy as np

from fmlada._utils.jit import compiled
from fmlada._utils.typing import Floats
from fmlada.baselines.squares import centred_labels
from fmlada.fitting import Prepared
from fmlada.model_selection.method import Baseline

THRESHOLDS = (0.95, 0.75, 0.55, 0.4, 0.28, 0.18, 0.08, 0.0)  # Shares of the largest row norm.
LAM_RATIOS = (1.0, 0.5, 0.25, 0.1, 0.02)  # Shares of the lam at which the site's lasso is empty.
MOST_FEATURES = 2000  # C and A are features x features.
_TOLERANCE = 1e-3
_MOST_SWEEPS = 200
_NU_GROWTH = 1.3


@compiled
def _lasso(C: Floats, neg_grad: Floats, penalty: float, a: Floats) -> bool:
    """Move `a` in place to minimise a'Ca / 2 - neg_grad'a + penalty ||a||_1. Return whether it settled."""
    slope = neg_grad.copy()
    for kept in np.flatnonzero(a):
        slope -= a[kept] * C[kept]
    for _ in range(_MOST_SWEEPS):
        largest = 0.0
        for j in range(len(a)):
            alone = slope[j] + C[j, j] * a[j]
            shrunk = alone - min(max(alone, -penalty), penalty)
            step = shrunk / C[j, j] - a[j] if C[j, j] > 0.0 else 0.0
            if step != 0.0:
                a[j] += step
                largest = max(largest, abs(step) * C[j, j])
                for k in range(len(a)):
                    slope[k] -= step * C[j, k]
        if largest <= _TOLERANCE * penalty + 1e-12:
            return True
    return False


def approximate_inverse(C: Floats, nu: float) -> Floats:
    """A. Where a row has no minimum, as with duplicate columns, its nu is raised; at 1 the row is zero."""
    A = np.zeros(C.shape)
    for row, unit in zip(A, np.eye(len(C)), strict=True):
        penalty = nu
        while not _lasso(C, unit, penalty, row):
            row[:], penalty = 0.0, penalty * _NU_GROWTH
    return A


def site_step(X: Floats, y: Floats) -> Floats:
    """The debiased lasso at each of `LAM_RATIOS`: (ratios, features)."""
    rows, features = max(len(y), 1), X.shape[1]
    C, neg_grad = X.T @ X / rows, centred_labels(y) @ X / rows
    A = approximate_inverse(C, np.sqrt(np.log(features) / rows))
    weights, debiased = np.zeros(features), []
    for ratio in LAM_RATIOS:
        _lasso(C, neg_grad, ratio * np.abs(neg_grad).max(), weights)
        debiased.append(weights + A @ (neg_grad - C @ weights))
    return np.array(debiased)


def refusal(features: int, tasks: int) -> str | None:
    if features <= MOST_FEATURES:
        return None
    return (
        f"DSML takes at most {MOST_FEATURES:,} features, since each site inverts a features x features "
        f"matrix; got {features:,}. Leave DSML out, or use fewer features."
    )


def candidates(prepared: Prepared) -> Floats:
    if why := refusal(*prepared.feature_means.shape):
        raise ValueError(why)
    sent = np.dstack(list(map(site_step, prepared.Xs, prepared.ys)))
    norms = np.linalg.norm(sent, axis=2, keepdims=True)
    largest = norms.max(axis=1, keepdims=True)
    return np.concatenate([np.where(norms > share * largest, sent, 0.0) for share in THRESHOLDS])


METHOD = Baseline("DSML", {"binary": candidates}, too_large=refusal)
