"""Figures of the comparison's tidy table, and of its held-out scores."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fmlada._utils.text import UNDEFINED, with_interval
from fmlada._utils.typing import Floats, Ints
from fmlada.baselines import METHODS
from fmlada.comparison.summary import MEAN
from fmlada.data.study import Study
from fmlada.figures.auc import counted_tasks
from fmlada.figures.style import GREY, TEAL, Figure, Trace, axis, figure, labels, line, named_axis, note

# Ours and the two references stand out; the others are context.
_LOOKS = {"fmlada": (TEAL, "circle"), "local": ("#b5a521", "square"), "pooled": ("#7c70d8", "diamond")}


def method_marker(method: str) -> dict[str, object]:
    colour, symbol = _LOOKS.get(method, (GREY, "circle"))
    return {"color": colour, "symbol": symbol, "size": 8}


def _intervals(rows: pd.DataFrame, heights: ArrayLike, method: str, name: str) -> Trace:
    bars = {"array": (rows.high - rows.value).to_numpy(), "arrayminus": (rows.value - rows.low).to_numpy()}
    return {
        **{"type": "scatter", "x": rows.value.to_numpy(), "y": heights, "mode": "markers", "name": name},
        "marker": method_marker(method),
        "error_x": bars | {"color": method_marker(method)["color"], "thickness": 1.5, "width": 0},
        "hovertext": list(map(with_interval, rows.value, rows.low, rows.high)),
        "hoverinfo": "text",
    }


def metric_figure(table: pd.DataFrame, metric: str, task: str, methods: Sequence[str], named: bool) -> Figure:
    """One row for each of `methods`, whether or not its result has come."""
    rows = table[table.task == task]
    chosen = rows[rows.metric == metric]
    traces = [_intervals(chosen[chosen.method == key], [y], key, key) for y, key in enumerate(methods)]
    majority = rows.value[(rows.metric == "majority_rate") & (metric == "accuracy")].head(1)
    undefined = [methods.index(key) for key in chosen.method[chosen.value.isna()]]
    names = [METHODS[key].name for key in methods]
    return figure(
        traces,
        xaxis=axis(nticks=5, automargin=False),
        yaxis=named_axis(names, range=[len(names) - 0.5, -0.5], showticklabels=named, showgrid=True),
        shapes=[line("x", rate) for rate in majority],
        annotations=[note(UNDEFINED, 0.5, y, yref="y") for y in undefined],
        margin={"l": 8, "r": 10, "t": 4, "b": 24},
        meta={"stacked": {"yaxis": {"showticklabels": True}}},  # It no longer stands beside a named chart.
    )


def forest_figure(study: Study, table: pd.DataFrame, method: str, metric: str, label: str) -> Figure:
    """Per task, the method's paired difference from each reference."""
    traces = []
    for other, offset in (("local", -0.15), ("pooled", 0.15)):
        rows = table[(table.method == method) & (table.metric == f"{metric}_minus_{other}")]
        traces.append(_intervals(rows, np.arange(len(rows)) + offset, other, f"against {METHODS[other].name.lower()}"))
    names = [*counted_tasks(study), "<b>Mean</b>"]
    undefined = table[(table.method == method) & (table.metric == metric) & table.value.isna()].task
    return figure(
        traces,
        xaxis=axis(f"← worse · difference in {label} · better →"),
        yaxis=named_axis(names, range=[len(names) - 0.5, -0.5]),
        shapes=[line("x", 0)],
        annotations=[note(UNDEFINED, 0.5, (*study.tasks, MEAN).index(task), yref="y") for task in undefined],
        showlegend=True,
    )


def roc_figure(curves: Mapping[str, Floats]) -> Figure:
    """Each curve is the sensitivity at evenly spaced false-positive rates."""
    traces = [
        {"type": "scatter", "x": np.linspace(0, 1, len(curve)), "y": curve, "mode": "lines", "name": METHODS[key].name}
        | {
            "line": {"color": method_marker(key)["color"], "width": 2.2 if key in _LOOKS else 0.7},
            "showlegend": key in _LOOKS,
        }
        | {"hoverinfo": "name+x+y", "hoverlabel": {"namelength": -1}}
        for key, curve in sorted(curves.items(), key=lambda item: item[0] in _LOOKS)
    ]
    chance = line("x", 0) | {"x1": 1}
    axes = {"xaxis": axis("1 − specificity", range=[0, 1]), "yaxis": axis("sensitivity", range=[0, 1.01])}
    return figure(traces, shapes=[chance], showlegend=True, legend={"x": 1, "y": 0.02, "xanchor": "right"}, **axes)


def confusion_figure(names: Sequence[str], counts: Ints) -> Figure:
    stages = labels(names, 16)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    cells = {"type": "heatmap", "z": shares, "zmin": 0, "zmax": 1, "xgap": 2, "ygap": 2, "showscale": False}
    cells |= {
        "colorscale": [[0, "rgba(31,154,139,0.04)"], [1, TEAL]],
        "hovertemplate": "%{z:.0%} of this stage<extra></extra>",
    }
    true, predicted = np.indices(counts.shape).reshape(2, -1)
    numbers = {
        "type": "scatter",
        "x": predicted,
        "y": true,
        "text": counts.ravel(),
        "mode": "text",
        "hoverinfo": "skip",
    }
    xaxis = named_axis(stages, "predicted", range=[-0.5, len(names) - 0.5])
    return figure([cells, numbers], xaxis=xaxis, yaxis=named_axis(stages, "true", range=[len(names) - 0.5, -0.5]))


def shuffle_figure(shuffles: Sequence[float], real: float | None) -> Figure:
    dots = {"type": "scatter", "x": list(shuffles), "y": np.arange(len(shuffles)) % 5 / 10 - 0.2, "mode": "markers"}
    ours = {"type": "scatter", "x": [real], "y": [1], "mode": "markers", "marker": {"color": TEAL, "size": 11}}
    return figure(
        [dots | {"marker": {"color": GREY, "size": 7}, "hoverinfo": "x"}, ours | {"hoverinfo": "x"}],
        xaxis=axis("mean within-task AUC", range=[min([0.3, *shuffles]) - 0.02, 1.02]),
        yaxis=named_axis(["Shuffled labels", "Real labels"], range=[-0.6, 1.6]),
        shapes=[line("x", 0.5)],
    )
