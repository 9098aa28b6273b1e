"""The charts of the Explore page."""

from dataclasses import replace

import numpy as np

from fmlada._utils.text import number
from fmlada.comparison.wording import upward, why_undefined
from fmlada.data.study import Study
from fmlada.figures.auc import MOST_NAMED_TASKS, auc_figure
from fmlada.figures.weights import MOST_NAMED_ROWS, weights_figure
from fmlada.fitting import Settings
from fmlada.model_selection.folds import FOLDS
from fmlada.solvers.base import Solution
from fmlada.ui.core import options, results
from fmlada.ui.core.cache import per_study
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.scatter import Panel, scatter_figure
from fmlada.ui.core.widgets import Chart, Slider, Widget
from fmlada.ui.explore.convergence import gap_figure, objective_figure

_UPPER_ROW, _LOWER_ROW = "calc(var(--room) * 0.44 - 5px)", "calc(var(--room) * 0.56 - 6px)"


def lam_slider(choices: Choices) -> Slider:
    return Slider(
        options.LAM, aside=f"{results.absolute_lam(results.study_of(choices), choices.settings):.2g} = λmax ×"
    )


def weights_chart(study: Study, choices: Choices, G: np.ndarray, height: str) -> Chart:
    kept, settings = G.any(axis=1), choices.settings
    subtitle = f"Orange points to {upward(study)}, blue away. Blank is exactly zero."
    if study.truth is not None:
        true = study.truth.any(axis=1)
        subtitle += f" {np.sum(kept & true)} of {true.sum()} planted found, {np.sum(kept & ~true)} false."
    if len(G) > MOST_NAMED_ROWS:
        subtitle += f" The largest {MOST_NAMED_ROWS} rows at most are named."
    if settings.align == "coral":
        subtitle += " CORAL mixes features, so a blank row does not mean an unused measurement."
    return Chart(
        "weights",
        weights_figure(
            study,
            G,
            results.prepared(study, settings.align).alignment.measured,
            results.colour_limit(study, settings.loss),
        ),
        f"{kept.sum()} of {len(G):,} features kept",
        "The matrix G: one column of weights for each task, one row for each feature. The penalty drops whole "
        "rows, so the tasks agree on what matters. A weight is the change in score for one standard deviation "
        "of the feature; it shows association, not cause.",
        subtitle,
        height,
        zoom=(study.tasks, len(G)),
    )


def _objective_chart(study: Study, choices: Choices, solution: Solution, iteration: int) -> Chart:
    view = choices[options.OBJECTIVE_VIEW]
    ending = "converged in" if solution.converged else "not converged, stopped after"
    return Chart(
        "objective",
        (gap_figure if view == "gap" else objective_figure)(solution, iteration),
        "Objective",
        "What the solver minimises: the loss (misfit to the training labels) plus the penalty (the price of the "
        "kept features). The log gap is the distance to its final value. For p below 1, Descent and ADMM first "
        "solve an easier problem at p = 1.",
        f"{solution.objective[-1]:.4f}, {ending} {solution.iterations:,} iterations",
        _UPPER_ROW,
        zoom=(study.tasks, view),
        views=options.OBJECTIVE_VIEW,
    )


@per_study(8)
def _alignment_chart(study: Study, settings: Settings, by_task: bool) -> Chart:
    seen, turned = results.projection(study, settings.align), []
    if settings.rotation > 0:
        turned = [
            Panel("After Q", results.turned(study, settings, False), study.y),
            Panel("Q, shuffled labels", results.turned(study, settings, True), results.control(study).y),
        ]
    changes = zip(("mean", "spread", "correlation"), seen.differences_before, seen.differences_after, strict=True)
    subtitle = "Tasks differ in " + ", ".join(f"{name} {old:.2f} → {new:.2f}" for name, old, new in changes) + "."
    if turned:
        subtitle += " Q uses the labels: it sorts shuffled ones too, and cannot move a held-out row."
    return Chart(
        "alignment",
        scatter_figure(study, seen, turned, by_task),
        "Alignment",
        "A sample of rows, all on one projection. The alignment was learned without the hollow ones. Centring "
        "is the most striking change, yet it alters no prediction, since each task has its own intercept. Nor "
        "does alignment hide which site a row came from.",
        subtitle,
        _LOWER_ROW,
        zoom=study.tasks,
        views=options.COLOUR,
    )


def view(choices: Choices) -> list[Widget]:
    """All that follows a drag."""
    study, settings = results.study_of(choices), choices.settings
    solution = results.traced_fit(study, settings)
    scattered = settings if settings.rotation > 0 else Settings(align=settings.align)  # Without Q, no slider moves it.
    iteration = min(choices[options.ITERATION], solution.iterations)
    stage = "p = 1 stage" if iteration < solution.warm_up else "last" if iteration == solution.iterations else ""
    return [
        weights_chart(study, choices, solution.iterate(iteration), "calc(var(--room) - 52px)"),
        _objective_chart(study, choices, solution, iteration),
        _alignment_chart(study, scattered, choices[options.COLOUR] == "task"),
        Slider(replace(options.ITERATION, high=solution.iterations), stage, playable=True, outdates=False),
        lam_slider(choices),
    ]


def auc_chart(choices: Choices) -> Chart:
    study = results.study_of(choices)
    auc = results.cross_validated(study, choices.settings)
    meaning = "How often a held-out case scores above a held-out control of the same task (0.5 is chance)"
    meaning = meaning if study.classes else "The share of a task's variance that is predicted in held-out rows"
    key = "In brackets: the smaller class." if study.classes else ""
    key = "Point at a task to see its name." if len(study.tasks) > MOST_NAMED_TASKS else key
    return Chart(
        "auc",
        auc_figure(study, auc),
        f"Cross-validated {study.outcome.score_name}",
        f"{meaning}, over {FOLDS} fixed folds that keep each subject's rows together. Settings picked by this figure "
        "make it optimistic, so do not report it: performance is on the Compare page.",
        f"Mean {number(float(study.mean_over_tasks(auc)))}. {key} {why_undefined(study, auc)}".strip(),
        _UPPER_ROW,
        zoom=study.tasks,
        slow=True,
    )
