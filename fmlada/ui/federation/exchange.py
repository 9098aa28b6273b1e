"""The paper's exchange of vectors, simulated: the coordinator suggests weights, and each site replies with its own."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.datafits.quadratic import neg_gradient
from fmlada.fitting import Prepared, Settings, problem_of
from fmlada.penalties.l2p import convex_lams
from fmlada.solvers.admm import TOLERANCE, Consensus
from fmlada.solvers.ridge import local_update, spectra

_ROUNDING = 1e-9  # A feature that explains a smaller share of y'y is within the solver's tolerance of zero.


class Round(NamedTuple):
    """The arrays are (features, sites)."""

    anchors: Floats  # Sent to the sites, with `rho`: the weights to stay near, and how near.
    rho: float
    replies: Floats
    G: Floats  # The coordinator's model once it has the replies.


def exchange(prepared: Prepared, settings: Settings) -> Iterator[Round]:
    """ADMM's rounds, until the sites agree with the model. There is always at least one."""
    quadratic, penalty = prepared.quadratic, problem_of(prepared, settings).l2p
    if penalty.lam == 0:  # No feature tells anything.
        empty = np.zeros_like(quadratic.curvature)
        yield Round(empty, 1.0, empty, empty)
        return
    sites = list(zip(spectra(quadratic), neg_gradient(quadratic, quadratic.target).T, strict=True))
    convex_lam = convex_lams(quadratic, penalty.p, penalty.sharing, np.array([penalty.lam]))[0]
    coordinator = Consensus(quadratic.curvature, quadratic.yty.sum()).rounds(penalty, convex_lam)
    asked = next(coordinator)
    while asked.error > TOLERANCE:
        replies = np.column_stack([local_update(*site, asked.anchors[:, m], asked.rho) for m, site in enumerate(sites)])
        answered, asked = asked, coordinator.send(replies)
        # An AUC looks only at ranks, so it would give rounding errors the credit of real weights.
        kept = np.sum(quadratic.curvature * asked.Z**2, axis=1, keepdims=True) > _ROUNDING * quadratic.yty.sum()
        yield Round(answered.anchors, answered.rho, replies, asked.Z * kept)
