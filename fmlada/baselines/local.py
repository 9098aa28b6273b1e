"""Each site alone minimises  its mean loss  +  ridge ||g_m||^2 / 2,  with a free intercept.

The cells are `RIDGES`. The tasks are independent, so each may take its own cell.
"""

import numpy as np

from fmlada.arrays import Floats
from fmlada.baselines.grids import RIDGES
from fmlada.baselines.logistic import logistic_path
from fmlada.baselines.squares import square_loss
from fmlada.fitting import Prepared


def candidates(prepared: Prepared) -> Floats:
    """With logistic loss."""
    return np.dstack([logistic_path([X], [y], RIDGES) for X, y in zip(prepared.Xs, prepared.ys, strict=True)])


def regression_candidates(prepared: Prepared) -> Floats:
    """With half the squared error, for continuous outcomes."""
    return np.dstack([loss.path(RIDGES) for loss in map(square_loss, prepared.Xs, prepared.ys)])
