"""Held-out scores at fixed settings. They are for choosing settings, and once those are chosen, they flatter."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from threading import Lock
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
_MOST_THREADS = 4  # Each holds a copy of a task's rows.
_WORTH_THREADS = 30_000  # Values. With fewer, starting threads takes longer than a fit.

Result = TypeVar("Result")
Candidates = Callable[[Prepared], Floats]  # A method's weights at each cell of its grid: (cells, features, tasks)


def one_blas_thread() -> AbstractContextManager[object]:
    """For work done `side_by_side`, whose cores are taken already."""
    return threadpool_limits(1, user_api="blas")


def side_by_side(work: Callable[[int], Result], count: int) -> list[Result]:
    """work(0), work(1) and so on, on several cores: the kernels release the GIL."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(work, range(count)))


def held_out_scores(
    study: Study, align: str, candidates: Candidates, folds: int = FOLDS, beside: Callable[[], None] = lambda: None
) -> tuple[Floats, Ints]:
    """Each cell's score for each row, from a fit that never saw the row's subject; and the rows' folds.

    `beside` is other work, to share the cores with.
    """
    fold, lock, scores = assign_folds(study, folds), Lock(), list[Floats]()

    def score_fold(k: int) -> None:
        training = prepare(study, align, fold != k)
        cells = candidates(training)
        with lock:
            if not scores:  # With many rows this is the largest array of all, and ranks need no more digits.
                scores.append(np.empty((len(cells), len(fold)), np.float32 if study.classes else float))
        for m, rows in enumerate(study.task_rows(fold == k)):
            scores[0][:, rows] = training.task_scores(cells, study.X, m, rows)

    side_by_side(lambda k: score_fold(k - 1) if k else beside(), fold.max() + 2)
    return scores[0], fold


class PreparedFolds:
    """For scoring one setting after another: the training rows are read only once."""

    def __init__(self, study: Study, align: str) -> None:
        self._fold = fold = assign_folds(study, FOLDS)
        self._trainings = side_by_side(lambda k: prepare(study, align, fold != k), fold.max() + 1)
        self._held_out = [study.task_rows(fold == k) for k in range(fold.max() + 1)]

    def score_at(self, study: Study, settings: Settings, tick: Callable[[], None] = lambda: None) -> Floats:
        """Each task's cross-validated AUC or R^2."""
        scores = np.empty(len(self._fold))

        def score_fold(k: int) -> None:
            tick()
            cell = fit(self._trainings[k], settings).G[None]
            for m, rows in enumerate(self._held_out[k]):
                scores[rows] = self._trainings[k].task_scores(cell, study.X, m, rows)[0]

        if study.X.size < _WORTH_THREADS:
            for k in range(len(self._trainings)):
                score_fold(k)
        else:
            side_by_side(score_fold, len(self._trainings))
        return score_per_task(study, scores, self._fold)
