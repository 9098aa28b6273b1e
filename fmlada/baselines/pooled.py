"""Minimise  the mean loss of all sites' rows  +  ridge ||g||^2 / 2,  with one g and a free intercept a site.

The candidates are `RIDGES`.
"""

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.baselines.logistic import logistic_path
from fmlada.baselines.ridge import RIDGES, centred_labels, in_every_task, ridge_loss
from fmlada.fitting import Prepared
from fmlada.model_selection.method import Baseline


def candidates(prepared: Prepared) -> Floats:
    """With logistic loss."""
    return in_every_task(logistic_path(prepared.Xs, prepared.ys, RIDGES), len(prepared.ys))


def regression_candidates(prepared: Prepared) -> Floats:
    """With half the squared error, for continuous outcomes."""
    loss = ridge_loss(np.vstack(prepared.Xs), np.concatenate([centred_labels(y) for y in prepared.ys]))
    return in_every_task(loss.path(RIDGES), len(prepared.ys))


METHOD = Baseline("Pooled", {"binary": candidates, "continuous": regression_candidates})
