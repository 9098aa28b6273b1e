"""Minimise  sum_m ||y_m - X_m g_m||^2 / (2 n_m) + ridge ||g_m||^2 / 2  with every g_m in one growing subspace.

DGSP and DNSP share these rounds, and differ in the direction that a site proposes.
"""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.baselines.squares import RidgeLoss, square_loss
from fmlada.fitting import Prepared

RIDGES = (30.0, 2.0, 0.5, 0.12, 0.02, 0.0005)
ROUND_COUNTS = (1, 2, 3, 5, 10, 25)

SiteStep = Callable[[RidgeLoss, Floats, float], Floats]  # From a site's loss, its weights and the ridge.


def _new_axis(basis: Floats, directions: Floats) -> Floats | None:
    """The leading left singular vector of `directions`, made orthogonal to `basis`, if anything is left."""
    left, lengths, _ = np.linalg.svd(directions, full_matrices=False)
    new = left[:, 0] - basis @ (left[:, 0] @ basis)
    length = np.linalg.norm(new)
    return new / length if min(lengths[0], length) > 1e-8 else None


def _bordered(matrices: Floats, edges: Floats) -> Floats:
    grown = np.empty((*edges.shape, edges.shape[1]))
    grown[:, :-1, :-1], grown[:, -1], grown[:, :, -1] = matrices, edges, edges
    return grown


def rounds(sites: list[RidgeLoss], ridge: float, site_step: SiteStep) -> Iterator[Floats]:
    """Yield G after each round, until the subspace stops growing. After k rounds its rank is at most k."""
    features = len(sites[0].axes)
    basis, G = np.empty((features, 0)), np.zeros((features, len(sites)))
    neg_grads = np.array([site.axes @ site.neg_grad for site in sites])
    hessians = np.empty((len(sites), 0, 0))  # Each site's, within the subspace. A round adds a row and a column.
    while True:
        directions = np.column_stack([site_step(site, G[:, m], ridge) for m, site in enumerate(sites)])
        axis = _new_axis(basis, directions)
        if axis is None:
            return
        basis = np.column_stack([basis, axis])
        hessians = _bordered(hessians, (np.array([site.hessian_times(axis) for site in sites]) + ridge * axis) @ basis)
        G = basis @ np.linalg.solve(hessians, (neg_grads @ basis)[:, :, None])[:, :, 0].T
        yield G


def candidates(prepared: Prepared, site_step: SiteStep) -> Floats:
    """For each of `RIDGES`, G after each of `ROUND_COUNTS`."""
    sites, fits = list(map(square_loss, prepared.Xs, prepared.ys)), []
    start = np.zeros(prepared.feature_means.shape)
    for ridge in RIDGES:
        history = [start, *islice(rounds(sites, ridge, site_step), max(ROUND_COUNTS))]
        fits += [history[min(count, len(history) - 1)] for count in ROUND_COUNTS]
    return np.array(fits)
