"""ROC curves of held-out scores, within tasks."""

import numpy as np

from fmlada.arrays import Floats
from fmlada.comparison.nested import HeldOut
from fmlada.data.study import Study

RATES = np.linspace(0, 1, 201)


def _curve(scores: Floats, y: Floats) -> Floats:
    level = np.unique(-scores, return_inverse=True)[1]
    false, true = (np.append(0, np.cumsum(np.bincount(level, wanted))) / wanted.sum() for wanted in (y < 0, y > 0))
    return np.interp(RATES, false, true)


def roc_curves(study: Study, held_out: HeldOut) -> Floats:
    """(RATES, tasks): the sensitivity at each false-positive rate. NaN for a task with one class.

    The folds' scores are put together. Averaging curves of a few rows each would flatter their left ends.
    """
    curves = np.full((len(RATES), len(study.tasks)), np.nan)
    for m, rows in enumerate(study.task_rows()):
        if len(np.unique(study.y[rows])) == 2:
            curves[:, m] = _curve(held_out.scores[rows], study.y[rows])
    return curves
