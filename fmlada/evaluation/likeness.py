"""How alike the tasks' fitted models are."""

import numpy as np

from fmlada.arrays import Bools, Floats
from fmlada.evaluation.metrics import ratio


def cosines(G: Floats, measured: Bools) -> Floats:
    """(tasks, tasks): the cosine between the weights that two tasks score with. NaN for a task that has none."""
    used = G * measured.T
    norms = np.linalg.norm(used, axis=0)
    return ratio(used.T @ used, np.outer(norms, norms))
