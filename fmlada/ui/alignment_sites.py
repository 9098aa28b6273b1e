"""The Alignment page's charts of held-out rows, before and after."""

from dataclasses import replace

from fmlada.data.study import Study
from fmlada.evaluation.crossval import FOLDS
from fmlada.evaluation.metrics import chance_level, mean_of_defined, score_name
from fmlada.evaluation.sites import AlignedRows, alignments_for, held_out_rows
from fmlada.figures.sites import differences_figure, distribution_figure, held_out_figure, scores_figure
from fmlada.settings import Settings
from fmlada.text import number, shortened
from fmlada.ui import options, results
from fmlada.ui.cache import per_study
from fmlada.ui.choices import Choices
from fmlada.ui.learn_options import FEATURE, MAPPING
from fmlada.ui.parts import Chart, Part, Slider
from fmlada.ui.progress import working_on

HALF_HEIGHT = "calc(var(--room) / 2 - 5px)"
_NAMES = dict(options.ALIGN.names)


@per_study(1)
def _held_out(study: Study) -> AlignedRows:
    with working_on("Aligning the held-out rows"):
        return held_out_rows(study, results.projection(study, "scale").held_out)


def _rows_chart(study: Study, align: str, choices: Choices) -> Chart:
    held, projection = _held_out(study), results.projection(study, align)
    subtitle = f"{len(held.rows):,} rows that the alignment was learned without."
    if align != choices[MAPPING]:
        subtitle += " CORAL is left out: it is too slow for this many features."
    return Chart(
        "held_out",
        held_out_figure(study, projection, held, by_task=choices[options.COLOUR] == "task"),
        f"Held-out rows, before and after {_NAMES[align]}",
        "Both panels have the same projection and axes, chosen from the training rows without their labels. "
        "Before, all tasks share one scaling.",
        subtitle,
        HALF_HEIGHT,
        zoom=study.tasks,
        views=options.COLOUR,
    )


def _feature_chart(study: Study, align: str, rank: int) -> Chart:
    feature = int(_held_out(study).features[rank - 1])
    return Chart(
        "distribution",
        distribution_figure(study, _held_out(study), feature, align),
        shortened(study.features, 70)[feature],
        "One feature in the same held-out rows, without its missing values. A box holds the middle half of a task.",
        f"In the same rows and task colours. Rank {rank:,} of {len(study.features):,}: the slider picks another.",
        HALF_HEIGHT,
        zoom=(study.tasks, feature),
    )


def _differences_chart(study: Study, align: str) -> Chart:
    held = _held_out(study)
    changes = zip(held.by_chance._fields, held.differences["none"], held.differences[align], strict=True)
    subtitle = f"{_NAMES[align]}: " + ", ".join(f"{name} {old:.2f} → {new:.2f}" for name, old, new in changes) + "."
    if study.stages:
        subtitle += " These tasks share rows, so they can differ by less than chance."
    return Chart(
        "differences",
        differences_figure(held, _NAMES),
        "How far the tasks differ",
        "The standard deviation across tasks of each summary of the held-out rows, averaged over features. Chance "
        "is what is left when the scaled rows are dealt to tasks at random: small samples always differ.",
        subtitle if len(study.tasks) > 1 else "There is only one task, so there is nothing to align it with.",
        HALF_HEIGHT,
        zoom=study.tasks,
    )


def _shown(study: Study, choices: Choices) -> str:
    return choices[MAPPING] if choices[MAPPING] in alignments_for(study) else "scale"


def score_chart(choices: Choices) -> Chart:
    study = results.study_of(choices)
    align = _shown(study, choices)
    scores = {
        how: float(mean_of_defined(results.cross_validated(study, Settings(align=how))))
        for how in alignments_for(study)
    }
    return Chart(
        "aligned_score",
        scores_figure(scores, _NAMES, score_name(study), chance_level(study)),
        f"Held-out {score_name(study)}",
        f"The mean over tasks, from {FOLDS} folds at the default settings. The alignment and the model are learned "
        "anew inside each fold. Small differences may be noise.",
        f"{number(scores['none'])} before, and {number(scores[align])} after {_NAMES[align]}.",
        HALF_HEIGHT,
        zoom=study.tasks,
        slow=True,
    )


def view(choices: Choices) -> list[Part]:
    study = results.study_of(choices)
    align = _shown(study, choices)
    return [
        Slider(replace(FEATURE, high=len(study.features)), outdates=False),
        _rows_chart(study, align, choices),
        _feature_chart(study, align, min(choices[FEATURE], len(study.features))),
        _differences_chart(study, align),
    ]
