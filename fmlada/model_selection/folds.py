"""Folds that keep a subject's rows together, across all tasks, and are stratified by task and label."""

import numpy as np

from fmlada._utils.typing import Ints
from fmlada.data.study import Study

FOLDS = 5


def assign_folds(study: Study, folds: int, seed: int = 0) -> Ints:
    """Each row's fold, from 0. There are fewer folds than asked only if there are fewer subjects.

    Subjects are lined up by their rarest stratum, then by what else they hold, and dealt out like cards.
    """
    rng = np.random.default_rng(seed)
    subject = np.unique(study.subject, return_inverse=True)[1]
    if not subject.any():
        raise ValueError("Too few subjects to hold some out: 1 sample or subject leaves nothing to train on.")
    _, stratum, sizes = np.unique(
        2 * study.task + study.outcome.strata(study.y), return_inverse=True, return_counts=True
    )
    rarity = np.argsort(np.argsort(sizes, kind="stable"))
    rarest = np.full(subject.max() + 1, len(sizes))
    np.minimum.at(rarest, subject, rarity[stratum])
    signature = np.bincount(subject, weights=rng.integers(1, 2**20, len(sizes))[stratum])
    line = np.lexsort((rng.random(len(rarest)), signature, rarest))
    return (np.argsort(line) % folds)[subject]
