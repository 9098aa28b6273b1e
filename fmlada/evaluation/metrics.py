"""AUC within tasks. AUC over all rows would reward knowing the hospital."""

import numpy as np

from fmlada.arrays import Floats, Ints
from fmlada.data.study import rows_of_each


def auc_per_task(scores: Floats, y: Floats, task: Ints, tasks: int, fold: Ints | None = None) -> Floats:
    """Concordant pairs over all pairs, both counted within folds. NaN for a task with no pair."""
    fold = np.zeros_like(task) if fold is None else fold
    concordant, pairs = np.zeros(tasks), np.zeros(tasks)
    for group, rows in enumerate(rows_of_each(fold * tasks + task, tasks)):
        cases, controls = scores[rows[y[rows] > 0]], np.sort(scores[rows[y[rows] < 0]])
        below, up_to = controls.searchsorted(cases, "left"), controls.searchsorted(cases, "right")
        concordant[group % tasks] += np.sum(below + up_to) / 2
        pairs[group % tasks] += len(cases) * len(controls)
    return np.divide(concordant, pairs, out=np.full(tasks, np.nan), where=pairs > 0)


def mean_of_defined(values: Floats) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else np.nan
