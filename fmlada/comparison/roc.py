"""ROC curves whose area is the AUC that the tables report."""

import numpy as np

from fmlada.arrays import Floats
from fmlada.comparison.nested import HeldOut
from fmlada.data.study import Study, rows_of_each
from fmlada.evaluation.metrics import ratio

RATES = np.linspace(0, 1, 201)


def _curve(scores: Floats, y: Floats) -> Floats:
    level = np.unique(-scores, return_inverse=True)[1]
    false, true = (np.append(0, np.cumsum(np.bincount(level, wanted))) / wanted.sum() for wanted in (y < 0, y > 0))
    return np.interp(RATES, false, true)


def roc_curves(study: Study, held_out: HeldOut) -> Floats:
    """(RATES, tasks): sensitivity, averaged over the folds by their case-control pairs. NaN without pairs."""
    sums, pairs = np.zeros((len(RATES), len(study.tasks))), np.zeros(len(study.tasks))
    for group, rows in enumerate(rows_of_each(held_out.fold * len(pairs) + study.task, 1)):
        y = study.y[rows]
        if count := np.sum(y > 0) * np.sum(y < 0):
            sums[:, group % len(pairs)] += count * _curve(held_out.scores[rows], y)
            pairs[group % len(pairs)] += count
    return ratio(sums, pairs)
