"""From separate weights to one model, as sites get smaller or more alike."""

from dataclasses import replace

import numpy as np

from fmlada.figures.style import GREY, ORANGE, TEAL, axis, curve, dots, named_axis, plot
from fmlada.lessons.sharing import DRAWS, LAM_RATIO, NEW_ROWS, SHARINGS, P, Trial, disagreement, trials
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.widgets import Chart, Slider, Widget
from fmlada.ui.learn.options import LIKENESS, SITE_SIZE
from fmlada.ui.learn.step import Step, chart, heatmap


def _weights_chart(key: str, title: str, trial: Trial, sharing: float) -> Chart:
    G = trial.weights[SHARINGS.index(sharing)]
    return chart(
        key,
        heatmap(replace(trial.training, truth=None), G, limit=0.5, left=30),
        title,
        f"Sharing {sharing:g}: differences between sites make up {disagreement(G):.0%} of G.",
        "The fit to the first simulated study. The share is of G's sum of squares.",
    )


def _auc_chart(done: list[Trial]) -> Chart:
    auc = np.mean([trial.auc for trial in done], axis=0)
    best, alone = int(auc.argmax()), np.mean([trial.auc_alone for trial in done])
    low, high = min(*auc, alone), max(*auc, alone)
    middle, half = (low + high) / 2, max(0.06, 0.6 * (high - low))  # A tiny gain must look tiny.
    traces = [
        curve([0, len(auc) - 1], [alone, alone], GREY, "each site alone", width=1.5, dash="dash"),
        curve(np.arange(len(auc)), auc, TEAL) | {"mode": "lines+markers"},
        dots([best], [auc[best]], ORANGE, "highest", size=12),
    ]
    xaxis = named_axis([f"{value:g}" for value in SHARINGS], "sharing", tickangle=0)
    return chart(
        "sharing_auc",
        plot(traces, xaxis, axis("AUC", range=[middle - half, min(middle + half, 1)])),
        "AUC on new people",
        f"{alone:.3f} alone, {auc[0]:.3f} at sharing 0 and {auc[-1]:.3f} as one model. The highest is "
        f"{auc[best]:.3f}, at sharing {SHARINGS[best]:g}.",
        f"How often a case scores above a control, among {NEW_ROWS} people a site that no fit has seen. The mean "
        f"of {DRAWS} simulated studies, at p = {P:g} and λ = {LAM_RATIO:g} λmax. Alone, each site fits its own lasso.",
    )


def view(choices: Choices) -> list[Widget]:
    done = trials(choices[SITE_SIZE], choices[LIKENESS])
    return [
        Slider(SITE_SIZE),
        Slider(LIKENESS),
        _weights_chart("apart", "Separate weights", done[0], SHARINGS[0]),
        _weights_chart("between", "Pulled together", done[0], 0.5),
        _weights_chart("as_one", "Nearly one model", done[0], SHARINGS[-1]),
        _auc_chart(done),
    ]


STEP = Step(
    "When should sites share their weights too?",
    "The paper's penalty makes sites agree on which features matter, but each still estimates its own weights. "
    "Sharing, our addition, also charges for differences within a row. Near 1 it leaves one model for all.",
    "Sharing trades noise for bias. Small sites that are alike gain most, since their differences are mostly noise. "
    "Make the sites large and unlike, and one model fits none of them. In a real study, cross-validation has to "
    "find the top of this curve.",
    view,
    (4, 4, 4, 6),
)
