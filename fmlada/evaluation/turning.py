"""The paper's rotation on trial: how sorted it makes the training rows, and what it does for new ones."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fmlada.arrays import Bools, Floats
from fmlada.data.study import Study
from fmlada.evaluation.crossval import held_out_scores
from fmlada.evaluation.metrics import mean_of_defined, score_per_task, tally
from fmlada.fitting import Prepared, fit
from fmlada.settings import Settings

STRENGTHS = (0.0, 0.25, 0.5, 0.75, 0.9, 1.0)


def in_two_classes(study: Study) -> Study:
    """A continuous outcome is cut at each task's median, since Q sorts rows within a task."""
    if study.classes:
        return study
    medians = np.array([np.median(study.y[rows]) if len(rows) else 0.0 for rows in study.task_rows()])
    return replace(study, y=np.where(study.y > medians[study.task], 1.0, -1.0), classes=("Lower half", "Upper half"))


def share_in_order(study: Study, scores: Floats, rows: Bools) -> float:
    """How often, within a task, a row of the upper class is drawn above one of the lower."""
    return float(mean_of_defined(score_per_task(in_two_classes(study).take(rows), scores[rows])))


def score_by_strength(study: Study, settings: Settings, tick: Callable[[], None]) -> Floats:
    """The cross-validated AUC or R^2, averaged over tasks, at each of STRENGTHS."""

    def fit_at(training: Prepared, strength: float) -> Floats:
        tick()
        return fit(training, replace(settings, rotation=strength)).G

    def fits(training: Prepared) -> Floats:
        return np.array([fit_at(training, strength) for strength in STRENGTHS])

    return mean_of_defined(tally(study, *held_out_scores(study, settings.align, fits)).per_task)
