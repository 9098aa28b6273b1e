"""Pool one figure from many sites, allowing for real differences between them."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtrit

from fmlada._utils.typing import Floats


class RandomEffects(NamedTuple):
    mean: float
    variance: float  # Of the mean.
    tau2: float  # The variance between the sites' true values.
    tau2_error: float  # Its standard error.


def random_effects(values: Floats, variances: Floats) -> RandomEffects:
    """With the tau² of Paule and Mandel (1982): the one at which the values scatter as much as they should."""

    def excess(tau2: float) -> float:
        weights = 1 / (variances + tau2)
        return float(weights @ (values - np.average(values, weights=weights)) ** 2 - (len(values) - 1))

    most = 2 * float(np.var(values, ddof=1)) if len(values) > 1 else 0.0
    tau2 = brentq(excess, 0, most, xtol=1e-12 * most) if most > 0 and excess(0) > 0 else 0.0
    weights = 1 / (variances + tau2)
    return RandomEffects(
        float(np.average(values, weights=weights)),
        float(1 / weights.sum()),
        tau2,
        float(np.sqrt(2 / (weights @ weights))),
    )


def prediction_reach(pooled: RandomEffects, sites: int) -> float:
    """Half the 95% interval for a new site's true value (Higgins, Thompson and Spiegelhalter 2009).

    Among many small sites, tau² is often estimated as 0 where it is not. So it is taken one standard error higher.
    """
    return float(stdtrit(sites - 2, 0.975) * np.sqrt(pooled.tau2 + pooled.tau2_error + pooled.variance))
