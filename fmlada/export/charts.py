"""The report's figures: those of the dashboard, with captions for print."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from fmlada.baselines import OURS, REFERENCES
from fmlada.comparison.summary import MEAN
from fmlada.data.study import Study
from fmlada.figures import comparison
from fmlada.figures.style import TEAL, Figure, axis, figure, line
from fmlada.figures.weights import MOST_NAMED_ROWS, round_limit, weights_figure
from fmlada.metrics.curves import roc_curves
from fmlada.metrics.scores import mean_of_defined
from fmlada.model import Model
from fmlada.model_selection.nested import HeldOut, confusion

_GROUP_SIZE = 20  # The fewest subjects for each point of the calibration plot.


class Chart(NamedTuple):
    figure: Figure
    caption: str
    height: int  # In pixels.
    width: int = 760


def _calibration(study: Study, held_out: HeldOut) -> Figure:
    count = min(study.subject_count // _GROUP_SIZE, 10)
    groups = np.array_split(np.argsort(held_out.scores, kind="stable"), count)
    predicted, observed = ([each[rows].mean() for rows in groups] for each in (expit(held_out.scores), study.y > 0))
    points = {"type": "scatter", "x": predicted, "y": observed, "mode": "lines+markers", "hoverinfo": "x+y"}
    return figure(
        [points | {"marker": {"color": TEAL, "size": 8}, "cliponaxis": False}],
        xaxis=axis("mean predicted probability", range=[0, 1]),
        yaxis=axis("share of positive rows", range=[0, 1]),
        shapes=[line("x", 0) | {"x1": 1}],
    )


def performance(
    study: Study, results: pd.DataFrame, held_out: Mapping[str, HeldOut], threshold: str
) -> dict[str, Chart]:
    metric, name = study.outcome.score_key, study.outcome.score_name
    methods = comparison.metric_figure(results, metric, MEAN, list(held_out), named=True)
    methods["layout"]["xaxis"] = axis(f"mean within-task {name}")
    charts = {"methods": Chart(methods, f"Each method's held-out {name}, with 95% intervals.", 70 + 30 * len(held_out))}
    if any(key in held_out for key in REFERENCES):
        caption = f"Does FMLADA help each task? Paired differences in {name}, with 95% intervals."
        if study.classes:
            caption += " In brackets: subjects in the smaller class."
        forest = comparison.forest_figure(study, results, OURS, metric, name)
        charts["differences"] = Chart(forest, caption, 130 + 30 * len(study.tasks))
    if study.classes:
        curves = {
            key: mean_of_defined(roc_curves(study.y, scores.scores, study.task_rows()))
            for key, scores in held_out.items()
        }
        caption = (
            "ROC curves of held-out scores, averaged over tasks. They put the folds together, while the AUC compares "
            "rows within a fold, so the areas differ a little."
        )
        if set(held_out) - {OURS, *REFERENCES}:
            caption += " Grey: the other methods."
        charts["roc"] = Chart(comparison.roc_figure(curves), caption, 420, 440)
        if study.subject_count >= 3 * _GROUP_SIZE:
            caption = (
                "Calibration of FMLADA's held-out probabilities, in groups of equal size, with all tasks together. "
                "Calibration within one task may be worse."
            )
            charts["calibration"] = Chart(_calibration(study, held_out[OURS]), caption, 420, 440)
    if study.stages:
        grid = comparison.confusion_figure(study.stages.names, confusion(study, held_out[OURS], threshold))
        caption = "Held-out records by true and predicted stage. Every task of FMLADA scored every record."
        charts["stages"] = Chart(grid, caption, 400, 560)
    return charts


def weights(study: Study, model: Model) -> Chart:
    limit = round_limit(model.G)
    unit = "log-odds" if study.classes else "the outcome's units"
    caption = f"The final model's weights, in {unit} per standard deviation. Orange raises the score; blue lowers it."
    if (model.G == 0).any():
        caption += " A blank is exactly zero."
    if len(study.features) > MOST_NAMED_ROWS:
        caption += f" The {MOST_NAMED_ROWS} largest rows are named."
    heatmap = weights_figure(study, model.G, model.alignment.measured, limit)
    return Chart(heatmap, caption, 130 + 19 * min(len(study.features), MOST_NAMED_ROWS))
