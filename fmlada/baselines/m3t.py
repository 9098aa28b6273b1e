"""M3T: keep the rows of G that survive  square loss + lam sum_j ||G_j||,  then fit each task's SVM on them.

After Zhang and Shen (2012), with a single modality. The SVM is that of `hinge`, with ridge ||g||^2 / 2.
The candidates are each of `LAM_RATIOS` with each of `RIDGES`.
"""

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.baselines.hinge import HingeSite
from fmlada.fitting import Prepared
from fmlada.model_selection.method import Baseline
from fmlada.penalties.l2p import l2p_lam_max
from fmlada.solvers.bcd.path import bcd_path

LAM_RATIOS = np.array([0.9, 0.65, 0.43, 0.28, 0.17, 0.09, 0.03, 0.002])
RIDGES = (10.0, 1.0, 0.2, 0.025, 0.001)
_SELECTION_TOLERANCE = 1e-6
_GAP = 3e-3  # The objective is 1 at g = 0.
_MOST_PASSES = 30


def selections(prepared: Prepared) -> list[tuple[int, ...]]:
    """The features kept at each of `LAM_RATIOS`."""
    lams = LAM_RATIOS * l2p_lam_max(prepared.quadratic, 1.0, 0.0)
    path, _ = bcd_path(prepared.quadratic, 1.0, 0.0, lams, _SELECTION_TOLERANCE)
    return [tuple(np.flatnonzero(G.any(axis=1))) for G in path]


def svm_path(X: Floats, y: Floats, gap: float = _GAP, most_passes: int = _MOST_PASSES) -> Floats:
    """One task's weights at each of `RIDGES`: (ridges, features)."""
    site, neg_grad, path = HingeSite(X, y), np.zeros(X.shape[1]), []
    for ridge in RIDGES:
        neg_grad += site.ascend_until(neg_grad / ridge, 1 / ridge, gap, most_passes)
        path.append(neg_grad / ridge)
    return np.array(path)


def _fit_on(prepared: Prepared, kept: tuple[int, ...]) -> Floats:
    fits = np.zeros((len(RIDGES), *prepared.feature_means.shape))
    for m, (X, y) in enumerate(zip(prepared.Xs, prepared.ys, strict=True)):
        fits[:, kept, m] = svm_path(X[:, kept], y)
    return fits


def candidates(prepared: Prepared) -> Floats:
    chosen = selections(prepared)
    fits = {kept: _fit_on(prepared, kept) for kept in set(chosen)}
    return np.concatenate([fits[kept] for kept in chosen])


METHOD = Baseline("M3T", {"binary": candidates})
