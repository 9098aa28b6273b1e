"""The Alignment page's charts of the paper's rotation, with real labels and with shuffled ones."""

from dataclasses import replace

import numpy as np

from fmlada.arrays import Floats
from fmlada.data.study import Study
from fmlada.evaluation.crossval import FOLDS
from fmlada.evaluation.metrics import chance_level, score_name
from fmlada.evaluation.turning import STRENGTHS, score_by_strength, share_in_order
from fmlada.figures.turning import strength_figure, training_figure
from fmlada.settings import AS_PUBLISHED
from fmlada.text import number
from fmlada.ui import results
from fmlada.ui.alignment_sites import HALF_HEIGHT
from fmlada.ui.cache import per_study
from fmlada.ui.choices import Choices
from fmlada.ui.learn_options import TURN
from fmlada.ui.parts import Chart, Part, Slider
from fmlada.ui.progress import working_on

_SORTED = 0.95  # From this share of pairs in order, the two panels tell one story.


@per_study(1)
def _by_strength(study: Study) -> list[Floats]:
    with working_on("Cross-validating the rotation", 2 * FOLDS * len(STRENGTHS)) as tick:
        return [score_by_strength(some, AS_PUBLISHED, tick) for some in (study, results.control(study))]


def _scores(study: Study, shuffle: bool, strength: float) -> Floats:
    return results.turned(study, replace(AS_PUBLISHED, rotation=strength), shuffle)[:, 1]


def _why_already_sorted(study: Study, rows: int, shuffle: bool) -> str:
    if not shuffle:
        return "The fit alone sorts these rows, so Q has little left to do."
    weights = len(study.features) * len(study.tasks)
    return f"With {weights:,} weights for {rows:,} rows, the fit alone sorts any labels, which hides what Q does."


def _training_chart(study: Study, shuffle: bool, strength: float) -> Chart:
    labelled, projection = results.control(study) if shuffle else study, results.projection(study, AS_PUBLISHED.align)
    training, scores = ~projection.held_out, (_scores(study, shuffle, 0.0), _scores(study, shuffle, strength))
    before, after = (share_in_order(labelled, some, training) for some in scores)
    subtitle = f"Pairs in the right order: {before:.0%} without Q, {after:.0%} after. This is not performance."
    if before >= _SORTED:
        subtitle += f" {_why_already_sorted(study, int(training.sum()), shuffle)}"
    return Chart(
        "turned_shuffled" if shuffle else "turned_real",
        training_figure(labelled, projection.shown[training[projection.shown]], *scores),
        "Training rows, shuffled labels: nothing to learn" if shuffle else "Training rows, real labels",
        "A sample of the training rows, at their scores standardised within each task; height means nothing. On "
        "the left is a fit without rotation. On the right is a fit with it, after Q has mixed the rows. At "
        "full strength each task becomes a copy of its labels: one stripe for each class.",
        "No task has rows of both classes to put in order." if np.isnan(after) else subtitle,
        HALF_HEIGHT,
        zoom=study.tasks,
    )


def score_chart(choices: Choices) -> Chart:
    study, strength = results.study_of(choices), choices[TURN]
    real, control = _by_strength(study)
    return Chart(
        "turned_score",
        strength_figure(real, control, strength, score_name(study), chance_level(study)),
        f"Held-out {score_name(study)}: the real test",
        f"The mean over tasks, from {FOLDS} folds. Q needs a row's label, so held-out rows are scored without it. "
        "The control is one shuffle, so it strays from chance in a small study. The band marks the slider.",
        f"Real labels: {number(real[0])} without rotation, {number(real[-1])} as published. "
        f"Shuffled: {number(control[0])} and {number(control[-1])}.",
        "var(--room)",
        zoom=study.tasks,
        slow=True,
    )


def view(choices: Choices) -> list[Part]:
    study, strength = results.study_of(choices), choices[TURN]
    return [
        Slider(TURN, {0: "none", 1: "as published"}.get(strength, ""), outdates=False),
        _training_chart(study, False, strength),
        _training_chart(study, True, strength),
    ]
