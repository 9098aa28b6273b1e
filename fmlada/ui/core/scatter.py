"""Rows in two dimensions: before and after alignment on common axes, and after the paper's rotation."""

from typing import NamedTuple

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.data.study import Study
from fmlada.figures.auc import MOST_NAMED_TASKS
from fmlada.figures.style import (
    CLASS_MARKERS,
    GREY,
    LEGEND_BELOW,
    Figure,
    Trace,
    axis,
    figure,
    labels,
    note,
    task_marker,
    task_markers,
    when_narrow,
)
from fmlada.ui.core.projection import Projection

_LEGEND_LETTERS = 70  # What fits on a line.


class Panel(NamedTuple):
    title: str
    points: Floats  # (rows of the study, 2)
    y: Floats


def _cloud(points: Floats, marker: Trace, held_out: bool) -> Trace:
    x, y = np.round(points.T, 2)
    hollow = {"symbol": np.char.add(marker["symbol"], "-open").tolist(), "size": 6}
    look = hollow if held_out else {"size": 4.5, "opacity": 0.65}
    return {"type": "scatter", "x": x, "y": y, "mode": "markers", "marker": marker | look, "hoverinfo": "skip"}


def _traces(study: Study, projection: Projection, panel: Panel, by_task: bool) -> list[Trace]:
    split = {out: projection.shown[projection.held_out[projection.shown] == out] for out in (False, True)}
    if by_task and len(study.tasks) > MOST_NAMED_TASKS:  # A trace for each would stall the browser.
        return [
            _cloud(panel.points[rows], task_markers(study.task[rows]), held_out) | {"showlegend": False}
            for held_out, rows in split.items()
            if len(rows)
        ]
    cut, outcomes = (0, study.classes) if study.classes else (np.median(panel.y), ("Lower half", "Upper half"))
    group, names = (study.task, study.tasks) if by_task else (panel.y > cut, outcomes)
    # Where a legend would not fit, the AUC panel is the key: it has the same markers.
    listed = sum(len(name) + 7 for name in names) <= _LEGEND_LETTERS
    return [
        _cloud(panel.points[rows[group[rows] == value]], task_marker(value) if by_task else CLASS_MARKERS[value], out)
        | {"name": name, "legendgroup": str(value), "showlegend": listed and not out}
        for value, name in enumerate(labels(names, _LEGEND_LETTERS))
        for out, rows in split.items()
    ]


def scatter_figure(study: Study, projection: Projection, turned: list[Panel], by_task: bool) -> Figure:
    """Before and after alignment; then the `turned` panels, whose upward axis is the model's score."""
    panels = [Panel("Before", projection.before, study.y), Panel("After", projection.after, study.y), *turned]
    both = np.vstack([projection.before[projection.shown], projection.after[projection.shown]])
    low, high = np.percentile(both, [0.2, 99.8], axis=0)
    x_range, y_range = np.column_stack([low, high]) + np.outer(high - low + 1e-6, [-0.08, 0.08])
    bare: Trace = {
        "showticklabels": False,
        "showgrid": False,
        "showline": True,
        "mirror": "all",
        "automargin": False,
    }
    layout = {"yaxis": axis("other variation", range=y_range, **bare)}
    if turned:
        layout["yaxis2"] = axis("score", range=[-3.5, 3.5], anchor="x3", **bare)

    domains = [(0, 0.23), (0.24, 0.47), (0.53, 0.76), (0.77, 1)] if turned else [(0, 0.49), (0.51, 1)]
    across = "where the tasks' means differ most" if projection.tasks_differ else "main direction of variation"
    traces, notes = [], [note(across, 0.5, 0, yanchor="top")]
    for n, (panel, domain) in enumerate(zip(panels, domains, strict=True)):
        suffix, y_axis = str(n + 1) if n else "", "y" if n < 2 else "y2"
        layout[f"xaxis{suffix}"] = axis(domain=domain, range=x_range, anchor=y_axis, matches="x" if n else None, **bare)
        notes.append(note(panel.title, sum(domain) / 2, 1, xanchor="center", yanchor="bottom"))
        for trace in _traces(study, projection, panel, by_task):
            traces.append(trace | {"xaxis": f"x{suffix}", "yaxis": y_axis, "showlegend": trace["showlegend"] and not n})
    hollow: Trace = {"mode": "markers", "name": "held out", "marker": {"symbol": "circle-open", "color": GREY}}
    traces.append({"type": "scatter", "x": [None], "y": [None]} | hollow)
    margin = {"l": 22, "r": 4, "t": 22, "b": 46}
    return figure(
        traces,
        annotations=notes,
        showlegend=True,
        legend=LEGEND_BELOW | {"itemsizing": "constant"},
        margin=margin,
        meta=when_narrow(460, font={"size": 10.5}, margin={"b": 70}),
        **layout,
    )
