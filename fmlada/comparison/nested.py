"""Nested cross-validation. Filling, alignment, tuning, calibration and threshold see only the training fold."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from fmlada.arrays import Floats, Ints
from fmlada.comparison.methods import METHODS, OURS
from fmlada.data.study import Study
from fmlada.evaluation.folds import assign_folds
from fmlada.evaluation.metrics import mean_of_defined, score_per_task
from fmlada.evaluation.shuffle import shuffled
from fmlada.settings import check_choice
from fmlada.tuning.calibration import prevalence
from fmlada.tuning.procedure import RECOMMENDED, Procedure
from fmlada.tuning.search import Tick

OUTER_FOLDS = 10
SHUFFLES, SHUFFLE_FOLDS = 20, 5
THRESHOLDS = ("balanced", "likely")


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What one method said of each row, having never seen the row's subject."""

    fold: Ints
    scores: Floats  # Log-odds, or predicted values.
    base_odds: Floats  # (folds, tasks): the log-odds of the positive class in the training rows.
    by_every_task: Floats | None  # (rows, tasks), for a study of stages.

    def cuts(self, threshold: str) -> Floats:
        """(rows, tasks). "likely" cuts at a probability of one half, and "balanced" at the training prevalence."""
        check_choice("threshold", threshold, THRESHOLDS)
        return self.base_odds[self.fold] * (threshold == "balanced")

    def positive(self, task: Ints, threshold: str) -> np.ndarray:
        return self.scores > self.cuts(threshold)[np.arange(len(task)), task]


def nested(
    study: Study,
    method: str,
    tick: Tick = lambda: None,
    folds: int = OUTER_FOLDS,
    seed: int = 0,
    procedure: Procedure = RECOMMENDED,
) -> HeldOut:
    """The folds depend only on the study and the seed, so every method gets the same ones. `procedure` is FMLADA's."""
    learn = procedure.learn if method == OURS else METHODS[method].learn
    if study.classes:  # AUC needs a case and a control in one fold, which a tiny study has only with fewer folds.
        folds = min(folds, max(int(study.class_counts().min(axis=1).max()), 2))
    fold, scores, base_odds = assign_folds(study, folds, seed), np.empty(len(study.y)), []
    by_every_task = np.empty((len(study.y), len(study.tasks))) if study.stages else None
    for k in range(fold.max() + 1):
        training, test = study.take(fold != k), fold == k
        model = learn(training, tick)
        scores[test] = model.scores(study.X[test], study.task[test])
        base_odds.append(logit(prevalence(training)))
        if by_every_task is not None:
            by_every_task[test] = model.scores_by_every_task(study.X[test])
    return HeldOut(fold, scores, np.array(base_odds), by_every_task)


def score_when_shuffled(study: Study, method: str, draw: int, tick: Tick = lambda: None) -> float:
    """The mean within-task score of the whole procedure, on labels that tell nothing."""
    control = shuffled(study, draw)
    held_out = nested(control, method, tick, SHUFFLE_FOLDS, draw)
    return float(mean_of_defined(score_per_task(control, held_out.scores, held_out.fold)))


def chance_check(aucs: list[float]) -> tuple[float, float, bool]:
    """The mean, its standard error, and whether it is within three of those of 0.5."""
    mean, error = float(np.mean(aucs)), float(np.std(aucs, ddof=1) / np.sqrt(len(aucs)))
    return mean, error, abs(mean - 0.5) <= 3 * error
