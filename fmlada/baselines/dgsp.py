"""DGSP: the low-rank square-loss fit of `pursuit`, its subspace grown from the sites' gradients.

Distributed gradient subspace pursuit, by Wang, Kolar and Srebro (arXiv 1603.02185).
"""

from fmlada._utils.typing import Floats
from fmlada.baselines import pursuit
from fmlada.baselines.squares import RidgeLoss
from fmlada.fitting import Prepared
from fmlada.model_selection.method import Baseline


def site_step(site: RidgeLoss, weights: Floats, ridge: float) -> Floats:
    return site.gradient(weights, ridge)


def candidates(prepared: Prepared) -> Floats:
    return pursuit.candidates(prepared, site_step)


METHOD = Baseline("DGSP", {"binary": candidates})
