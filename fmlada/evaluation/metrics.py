"""Scores within tasks. AUC or R^2 over all rows would reward knowing the hospital."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from fmlada.arrays import Floats, Ints
from fmlada.data.study import Study
from fmlada.evaluation.sums import concordant, squared_errors, weighted_pairs


class HasOutcome(Protocol):
    """A study, or a federation's plan for one."""

    @property
    def classes(self) -> tuple[str, str] | None: ...


def ratio(part: Floats, whole: Floats) -> Floats:
    """NaN, for undefined, where the whole is zero."""
    return part / np.where(whole > 0, whole, np.nan)


def mean_of_defined(values: Floats) -> Floats:
    """Over the last axis, which is the tasks."""
    return ratio(np.nansum(values, axis=-1), np.sum(~np.isnan(values), axis=-1))


def standard_error(per_fold: Floats) -> Floats:
    """Of the mean over the first axis; 0 where fewer than two folds have a score."""
    by_fold = np.moveaxis(per_fold, 0, -1)
    variance = mean_of_defined((by_fold - mean_of_defined(by_fold)[..., None]) ** 2)
    return np.sqrt(np.nan_to_num(ratio(variance, np.sum(~np.isnan(by_fold), axis=-1) - 1.0)))


class Tally(NamedTuple):
    """A score kept as two sums, each (folds, versions, tasks), so that folds can be added up."""

    won: Floats
    possible: Floats

    @property
    def per_task(self) -> Floats:
        return ratio(self.won.sum(axis=0), self.possible.sum(axis=0))

    @property
    def per_fold(self) -> Floats:
        return ratio(self.won, self.possible)

    @property
    def mean(self) -> Floats:
        """Each version's mean over tasks. Having chosen by it, never report it as performance."""
        return mean_of_defined(self.per_task)

    @property
    def error(self) -> Floats:
        """The standard error of `mean`, from how the folds differ."""
        return standard_error(mean_of_defined(self.per_fold))


def tally(study: Study, scores: Floats, fold: Ints | None = None, weights: Floats | None = None) -> Tally:
    """AUC with pairs counted within folds; or for a continuous outcome, R^2 about each task's mean.

    One of `scores` and `weights` may be (versions, rows).
    """
    if weights is not None:
        return reweighable(study, scores, fold)(weights)
    scores, (rows, starts, folds) = np.atleast_2d(scores), _lined_up(study, fold)
    if not study.classes:
        return _by_fold(squared_errors(scores, np.ones((1, len(rows))), study.y, rows, starts, folds), folds)
    counts = np.zeros((2, len(scores), len(starts) - 1))
    for group, some in enumerate(np.split(rows, starts[1:-1])):
        cases, controls = (
            np.sort(scores.take(some[is_in], axis=1)) for is_in in (study.y[some] > 0, study.y[some] <= 0)
        )
        counts[0, :, group], counts[1, :, group] = concordant(cases, controls), cases.shape[1] * controls.shape[1]
    return _by_fold(counts, folds)


def reweighable(study: Study, scores: Floats, fold: Ints | None = None) -> Callable[[Floats], Tally]:
    """`tally` of one score a row, as a function of the weights. The rows are sorted only once."""
    scores = np.ravel(scores).astype(float)
    rows, starts, folds = _lined_up(study, fold, scores)
    if not study.classes:
        return lambda weights: _by_fold(squared_errors(scores[None], weights, study.y, rows, starts, folds), folds)
    ranked, ill = scores[rows], study.y[rows] > 0
    return lambda weights: _by_fold(weighted_pairs(ranked, ill, weights, rows, starts), folds)


def _lined_up(study: Study, fold: Ints | None, *within: Floats) -> tuple[Ints, Ints, int]:
    """The rows in groups, by task and then by fold; where each group starts; and the number of folds."""
    folds = 1 if fold is None else int(fold.max()) + 1
    group = study.task if fold is None else study.task * folds + fold
    sizes = np.bincount(group, minlength=folds * len(study.tasks))
    return np.lexsort((*within, group)), np.append(0, np.cumsum(sizes)), folds


def _by_fold(sums: Floats, folds: int) -> Tally:
    return Tally(*np.moveaxis(sums.reshape(2, sums.shape[1], -1, folds), -1, 1))


def score_per_task(study: Study, scores: Floats, fold: Ints | None = None) -> Floats:
    return tally(study, scores, fold).per_task[0]


def score_key(study: Study) -> str:
    """The score's name in tables of results."""
    return "auc" if study.classes else "r2"


def score_name(study: HasOutcome) -> str:
    return "AUC" if study.classes else "R²"


def chance_level(study: HasOutcome) -> float:
    return 0.5 if study.classes else 0.0
