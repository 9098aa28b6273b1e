"""What sharing does for sites of a given size and likeness, measured on people that no fit has seen."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.data.simulations import simulate
from fmlada.data.study import Study
from fmlada.fitting import Settings, fit, prepare
from fmlada.lessons.penalties import lasso
from fmlada.lessons.problems import with_short_names

SHARINGS = (0.0, 0.25, 0.5, 0.75, 0.9, 0.99, 0.999)
P, LAM_RATIO = 1.0, 0.1
DRAWS, MOST_ROWS, NEW_ROWS = 8, 200, 300


class Trial(NamedTuple):
    training: Study
    weights: Floats  # (sharings, features, tasks)
    auc: Floats  # (sharings,): the mean over sites, on new people
    auc_alone: float  # The same for a separate lasso at each site.


def split(rows: int, similarity: float, seed: int) -> tuple[Study, Study]:
    """The first `rows` people of each site, and new people who are the same whatever `rows` is."""
    size = MOST_ROWS + NEW_ROWS
    everyone = with_short_names(simulate(rows=size, features=16, similarity=similarity, shift=0, seed=seed))
    place = np.arange(len(everyone.y)) % size
    return everyone.take(place < rows), everyone.take(place >= MOST_ROWS)


def _trial(rows: int, similarity: float, seed: int) -> Trial:
    training, new = split(rows, similarity, seed)
    prepared = prepare(training, "none")
    weights = np.array([fit(prepared, Settings(P, LAM_RATIO, sharing)).G for sharing in SHARINGS])
    scores = prepared.scores(np.array([*weights, lasso(prepared, LAM_RATIO)]), new.X, new.task)
    auc = new.tally(scores).per_task.mean(axis=1)
    return Trial(training, weights, auc[:-1], auc[-1])


@lru_cache(64)
def trials(rows: int, similarity: float) -> list[Trial]:
    return [_trial(rows, similarity, seed) for seed in range(DRAWS)]


def disagreement(G: Floats) -> float:
    """The share of G's squared size that lies in differences between sites: 0 if they have one model."""
    return float(np.sum((G - G.mean(axis=1, keepdims=True)) ** 2) / (np.sum(G**2) or 1.0))
