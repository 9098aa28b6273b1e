"""ROC curves of held-out scores, within tasks."""

from collections.abc import Sequence

import numpy as np

from fmlada._utils.typing import Floats, Ints

RATES = np.linspace(0, 1, 201)


def roc_curves(y: Floats, scores: Floats, task_rows: Sequence[Ints]) -> Floats:
    """(RATES, tasks): the sensitivity at each false-positive rate. NaN for a task with one class.

    The folds' scores are put together. Averaging curves of a few rows each would flatter their left ends.
    """
    from sklearn.metrics import roc_curve  # It takes a second to load, and the dashboard starts without it.

    curves = np.full((len(RATES), len(task_rows)), np.nan)
    for m, rows in enumerate(task_rows):
        if len(np.unique(y[rows])) == 2:
            false_positives, true_positives, _ = roc_curve(y[rows], scores[rows])
            curves[:, m] = np.interp(RATES, false_positives, true_positives)
    return curves
