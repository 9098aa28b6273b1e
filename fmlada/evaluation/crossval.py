"""Held-out scores at fixed settings. They are for choosing settings, and once those are chosen, they flatter."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from fmlada.arrays import Floats, Ints
from fmlada.data.study import Study
from fmlada.evaluation.folds import assign_folds
from fmlada.evaluation.metrics import score_per_task
from fmlada.fitting import Prepared, fit, prepare
from fmlada.settings import Settings

FOLDS = 5
_MOST_THREADS = 4  # Each holds a copy of the rows.

Result = TypeVar("Result")
Candidates = Callable[[Prepared], Floats]  # A method's weights at each cell of its grid: (cells, features, tasks)


def one_blas_thread() -> AbstractContextManager[object]:
    """For work done `side_by_side`, whose cores are taken already."""
    return threadpool_limits(1, user_api="blas")


def side_by_side(work: Callable[[int], Result], count: int) -> list[Result]:
    """work(0), work(1) and so on, on several cores: the kernels release the GIL."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(work, range(count)))


def held_out_scores(study: Study, align: str, candidates: Candidates) -> tuple[Floats, Ints]:
    """Each cell's score for each row, from a fit that never saw the row's subject; and the rows' folds."""
    fold = assign_folds(study, FOLDS)

    def score_fold(k: int) -> Floats:
        training = prepare(study.take(fold != k), align)
        return training.scores(candidates(training), study.X[fold == k], study.task[fold == k])

    by_fold = np.hstack(side_by_side(score_fold, fold.max() + 1))
    return by_fold.take(np.argsort(np.argsort(fold, kind="stable")), axis=1), fold


def score_at(study: Study, settings: Settings) -> Floats:
    """Each task's cross-validated AUC or R^2."""
    return score_per_task(study, *held_out_scores(study, settings.align, lambda rows: fit(rows, settings).G[None]))
