"""Held-out rows under each alignment, and how far the tasks still differ."""

import numpy as np

from fmlada.arrays import Floats
from fmlada.data.study import Study
from fmlada.evaluation.projection import Differences, Projection
from fmlada.evaluation.sites import AlignedRows, only
from fmlada.figures.auc import MOST_NAMED_TASKS
from fmlada.figures.marks import curve, dots, panels, plot
from fmlada.figures.scatter import scatter_figure
from fmlada.figures.style import (
    FAINT,
    GREY,
    TASK_COLOURS,
    TEAL,
    Figure,
    Trace,
    axis,
    labels,
    line,
    named_axis,
)

_COLOURS = {"none": GREY, "scale": TEAL, "coral": TASK_COLOURS[3]}


def held_out_figure(study: Study, projection: Projection, held: AlignedRows, by_task: bool) -> Figure:
    drawn = scatter_figure(study, only(projection, held.rows), [], by_task)
    # Every row is held out here, so the last trace, the key to those, is not needed. With fewer, they can be larger.
    traces = drawn["data"][:-1]
    return drawn | {"data": [trace | {"marker": trace["marker"] | {"size": 6.5, "opacity": 0.75}} for trace in traces]}


def distribution_figure(study: Study, held: AlignedRows, feature: int, align: str) -> Figure:
    """One feature in each task, before and after."""
    task = study.task[held.rows]

    def boxes(values: Floats) -> list[Trace]:
        look = {"type": "box", "orientation": "h", "boxpoints": "all", "pointpos": 0, "jitter": 0.7, "width": 0.7}
        look |= {"hoverinfo": "skip", "line": {"width": 1.2}, "fillcolor": FAINT}
        return [  # A trace for each colour: one for each of 500 tasks would stall the browser.
            look | {"x": values[some].round(3), "y": task[some], "marker": {"color": colour, "size": 3, "opacity": 0.6}}
            for m, colour in enumerate(TASK_COLOURS[: len(study.tasks)])
            for some in [task % len(TASK_COLOURS) == m]
        ]

    before, after = held.aligned["none"][:, feature], held.aligned[align][:, feature]
    both = [-1, 1, *before, *after]
    names = [
        name + (" (no values)" if np.isnan(before[task == m]).all() else "")
        for m, name in enumerate(labels(study.tasks, 24))
    ]
    xaxis = {"range": [1.1 * np.nanmin(both), 1.1 * np.nanmax(both)], "title": axis("standard deviations")["title"]}
    yaxis = named_axis(names, most=MOST_NAMED_TASKS, range=[len(names) - 0.5, -0.5])
    return panels({"Before": boxes(before), "After": boxes(after)}, xaxis, yaxis)


def differences_figure(held: AlignedRows, names: dict[str, str]) -> Figure:
    bars: list[Trace] = [
        {"type": "bar", "x": list(range(len(sizes))), "y": list(sizes), "name": names[align], "hoverinfo": "y+name"}
        | {"marker": {"color": _COLOURS[align]}}
        for align, sizes in held.differences.items()
    ]
    ends = np.add.outer(range(len(held.by_chance)), [-0.46, 0.46, np.nan])  # A level line over each group of bars.
    chance = curve(ends.ravel(), np.repeat(held.by_chance, 3), TASK_COLOURS[4], "chance", width=2)
    yaxis = axis("SD across tasks", rangemode="nonnegative", hoverformat=".2f")
    return plot([*bars, chance], named_axis(list(Differences._fields)), yaxis)


def scores_figure(scores: dict[str, float], names: dict[str, str], measure: str, chance: float) -> Figure:
    values = np.array(list(scores.values()))
    marks = dots(values, np.arange(len(values)), "", color=[_COLOURS[align] for align in scores], size=12)
    marks |= {"mode": "markers+text", "texttemplate": "%{x:.3f}", "textposition": "top center", "cliponaxis": False}
    xaxis = axis(f"{measure}; the dotted line is chance", range=[np.nanmin([chance, *values]) - 0.05, 1.02])
    yaxis = named_axis([names[align] for align in scores], range=[len(values) - 0.5, -0.7], showgrid=True)
    return plot([marks], xaxis, yaxis, shapes=[line("x", chance)], showlegend=False)
