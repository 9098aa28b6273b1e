"""Each site alone minimises  its mean loss  +  ridge ||g_m||^2 / 2,  with a free intercept.

The candidates are `RIDGES`. The tasks are independent, so each may take its own candidate.
"""

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.baselines.logistic import logistic_path
from fmlada.baselines.ridge import RIDGES, ridge_loss
from fmlada.fitting import Prepared
from fmlada.model_selection.method import Baseline


def candidates(prepared: Prepared) -> Floats:
    """With logistic loss."""
    return np.dstack([logistic_path([X], [y], RIDGES) for X, y in zip(prepared.Xs, prepared.ys, strict=True)])


def regression_candidates(prepared: Prepared) -> Floats:
    """With half the squared error, for continuous outcomes."""
    return np.dstack([loss.path(RIDGES) for loss in map(ridge_loss, prepared.Xs, prepared.ys)])


METHOD = Baseline("Each task alone", {"binary": candidates, "continuous": regression_candidates}, alone=True)
