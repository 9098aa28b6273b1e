"""Held-out AUC at fixed settings. It is for choosing settings, and once they are chosen by it, it flatters."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from fmlada.arrays import Floats, Ints
from fmlada.data.study import Study
from fmlada.evaluation.folds import assign_folds
from fmlada.evaluation.metrics import auc_per_task
from fmlada.fitting import Prepared, fit, prepare
from fmlada.settings import Settings

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Split:
    held_out: Ints
    training: Prepared  # Learned without the held-out rows, alignment and all.


def splits_of(study: Study, align: str) -> Iterator[Split]:
    """The same folds every time."""
    fold = assign_folds(study, FOLDS)
    for k in np.unique(fold):
        yield Split(np.flatnonzero(fold == k), prepare(study.take(fold != k), align))


def held_out_auc(study: Study, splits: Iterable[Split], settings: Settings) -> Floats:
    scores, fold = np.empty(len(study.y)), np.empty_like(study.task)
    for k, split in enumerate(splits):
        model, rows = split.training.model(fit(split.training, settings).G), split.held_out
        scores[rows], fold[rows] = model.scores(study.X[rows], study.task[rows]), k
    return auc_per_task(scores, study.y, study.task, len(study.tasks), fold)
