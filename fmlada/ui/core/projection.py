"""A study seen in two dimensions, before and after alignment, on one projection that ignores the labels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import svds

from fmlada._utils.typing import Bools, Floats, Ints
from fmlada.alignment import centred, learn_alignment
from fmlada.data.study import Study, rows_of_each
from fmlada.datafits.rotation import rotate_rows
from fmlada.fitting import Settings, fit, prepare
from fmlada.model_selection.folds import FOLDS, assign_folds

MOST_POINTS = 600
_MOST_CORRELATED_FEATURES = 100


class Differences(NamedTuple):
    """The standard deviation across tasks, averaged over features, of three summaries of a task."""

    mean: float
    spread: float
    correlation: float


@dataclass(frozen=True, eq=False)
class Projection:
    tasks_differ: bool  # Whether the first axis is where the tasks' means differ most.
    shown: Ints  # A sample of the rows, small enough to draw.
    held_out: Bools  # These and the points have an entry for every row of the study.
    before: Floats
    after: Floats
    differences_before: Differences
    differences_after: Differences


def task_differences(X: Floats, task: Ints) -> Differences:
    summaries = []
    for rows in filter(len, rows_of_each(task, 1)):
        deviations, mean = centred(X[rows])
        spread = deviations.std(axis=0)
        standard = (deviations / np.where(spread > 0, spread, 1.0))[:, :_MOST_CORRELATED_FEATURES]
        pairs = (standard.T @ standard / len(rows))[np.triu_indices(standard.shape[1], 1)]
        summaries.append((mean, spread, pairs if len(pairs) else [0.0]))
    return Differences(*(float(np.std(part, axis=0).mean()) for part in zip(*summaries, strict=True)))


def _main_direction(X: Floats) -> Floats:
    if not X.any():
        return np.zeros(X.shape[1])
    small = min(X.shape) < 50
    direction = (np.linalg.svd(X, full_matrices=False) if small else svds(X, k=1, random_state=0))[2][0]
    return direction * np.sign(direction[np.abs(direction).argmax()])


def rows_to_draw(study: Study, rng: np.random.Generator) -> Ints:
    """Small tasks are shown whole, and large ones thinned."""
    each = max(MOST_POINTS // len(study.tasks), 2)
    return np.concatenate([rng.permutation(rows)[:each] for rows in study.task_rows()])


def project_rows(study: Study, align: str) -> Projection:
    """Everything is learned without one fold's rows, and then applied to those too."""
    held_out = assign_folds(study, FOLDS) == 0
    known = study.take(~held_out)
    before, after = (learn_alignment(known, how).apply_by_task(study.X, study.task) for how in ("none", align))

    training = before[~held_out]
    means = np.array([training[rows].mean(axis=0) for rows in rows_of_each(study.task[~held_out], 1) if len(rows)])
    tasks_differ = bool(np.ptp(means, axis=0).max() > 1e-9)
    first = _main_direction(centred(means if tasks_differ else training)[0])
    along = training @ first
    overlap = along @ training / (along @ along + 1e-300)
    second = _main_direction(centred(training - np.outer(along, overlap))[0])
    axes = np.column_stack([first, second - first * (overlap @ second)])  # Uncorrelated, to fill the panel.

    shown = rows_to_draw(study, np.random.default_rng(0))
    differences = task_differences(before, study.task), task_differences(after, study.task)
    return Projection(tasks_differ, shown, held_out, before @ axes, after @ axes, *differences)


def rotated_points(study: Study, projection: Projection, settings: Settings) -> Floats:
    """Each row's first coordinate and standardised score, after the Q of a fit to the training rows.

    Q is made of the training labels, so it does not exist for held-out rows: they stay where they are.
    """
    prepared = prepare(study.take(~projection.held_out), settings.align)
    scores = prepared.model(fit(prepared, settings).G).scores(study.X, study.task)
    points = np.column_stack([projection.after[:, 0], scores])
    for rows in study.task_rows():
        training = rows[~projection.held_out[rows]]
        if len(training):
            (deviations, mean), y = centred(points[training]), study.y[training]
            points[training] = mean + rotate_rows(deviations, y - y.mean(), deviations[:, 1], settings.rotation)
            points[rows, 1] = (points[rows, 1] - mean[1]) / (deviations[:, 1].std() or 1.0)
    return points
