"""Scores within tasks. AUC or R^2 over all rows would reward knowing the hospital."""

from typing import NamedTuple

import numpy as np

from fmlada.arrays import Bools, Floats, Ints
from fmlada.data.study import Study, rows_of_each
from fmlada.maths.compiled import compiled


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


@compiled
def _count_pairs(scores: Floats, order: Ints, positive: Bools, weights: Floats) -> Floats:
    """For each version, the weight of the concordant case-control pairs, ties counting half, and of all pairs."""
    counts = np.zeros((2, max(len(scores), len(weights))))
    for version in range(counts.shape[1]):
        s, w = version % len(scores), version % len(weights)
        cases = below = tied_cases = tied_controls = 0.0
        for place in range(len(positive)):
            i = order[s, place]
            tied_cases += weights[w, i] * positive[i]
            tied_controls += weights[w, i] * (not positive[i])
            if place + 1 == len(positive) or scores[s, order[s, place + 1]] != scores[s, i]:
                counts[0, version] += tied_cases * (below + tied_controls / 2)
                cases, below, tied_cases, tied_controls = cases + tied_cases, below + tied_controls, 0.0, 0.0
        counts[1, version] = cases * below
    return counts


def tally(study: Study, scores: Floats, fold: Ints | None = None, weights: Floats | None = None) -> Tally:
    """AUC with pairs counted within folds; or for a continuous outcome, R^2 about each task's mean.

    `scores` and `weights` are (versions, rows), or one row for all versions.
    """
    scores, tasks = np.atleast_2d(scores), len(study.tasks)
    weights = np.ones((1, len(study.y))) if weights is None else weights
    fold = np.zeros_like(study.task) if fold is None else fold
    sums = np.zeros((2, fold.max() + 1, max(len(scores), len(weights)), tasks))
    for m, rows in enumerate(study.task_rows()):
        # Measured from one of its values, a constant outcome has no spread at all, not a rounding error.
        y = study.y[rows] - study.y[rows[:1]]
        mean = np.nan_to_num(ratio(weights[:, rows] @ y, weights[:, rows].sum(axis=1)))[:, None]
        for k, places in enumerate(rows_of_each(fold[rows], 1)):
            some = rows[places]
            s, w = scores.take(some, axis=1), weights.take(some, axis=1)
            if study.classes:
                sums[:, k, :, m] = _count_pairs(s, s.argsort(axis=1), study.y[some] > 0, w)
            else:
                sums[1, k, :, m] = spread = np.sum(w * (y[places] - mean) ** 2, axis=1)
                sums[0, k, :, m] = spread - np.sum(w * (study.y[some] - s) ** 2, axis=1)
    return Tally(*sums)


def score_per_task(study: Study, scores: Floats, fold: Ints | None = None) -> Floats:
    return tally(study, scores, fold).per_task[0]


def score_name(study: Study) -> str:
    return "AUC" if study.classes else "R²"


def chance_level(study: Study) -> float:
    return 0.5 if study.classes else 0.0
