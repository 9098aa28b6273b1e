"""Objectives and held-out scores against what they cost."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fmlada.arrays import Floats
from fmlada.figures.marks import curve, dots, plot
from fmlada.figures.style import GREY, TASK_COLOURS, TEAL, Figure, Trace, axis, line

_COLOURS = {"admm": TEAL, "descent": TEAL, "irls": TASK_COLOURS[1]} | dict(
    zip(("fedavg", "dsml", "dgsp", "dnsp", "mocha", "cocoa"), np.array(TASK_COLOURS)[[1, 7, 2, 6, 3, 4]], strict=True)
)
_ENDS = {"descent": "star", "irls": "diamond", "fedavg": "diamond", "dsml": "square", "dgsp": "triangle-up"}
_ENDS |= {"dnsp": "triangle-down", "mocha": "pentagon", "cocoa": "x"}

Lines = Mapping[str, tuple[str, Floats, Floats]]  # By key: a name, x and y.


def _traces(lines: Lines, y_format: str) -> list[Trace]:
    """A line, with a marker where it ends. The marker stands for both in the legend."""
    traces = []
    for key, (name, x, y) in lines.items():
        both = {
            "legendgroup": key,
            "hoverinfo": "all",
            "hovertemplate": f"{name}: %{{y:{y_format}}} at %{{x}}<extra></extra>",
        }
        end = dots(
            x[-1:], y[-1:], _COLOURS[key], name, symbol=_ENDS.get(key, "circle"), size=15 if key == "descent" else 10
        )
        traces += [curve(x, y, _COLOURS[key], width=2) | both, end | both]
    return traces


def gaps_figure(lines: Lines, xaxis: dict[str, Any], close: float) -> Figure:
    yaxis = axis("objective above the best, as a share of it", type="log", exponentformat="power", dtick=2)
    return plot(_traces(lines, ".1e"), xaxis, yaxis, shapes=[line("y", close)])


def scores_figure(lines: Lines, references: Mapping[str, float], xaxis: dict[str, Any], metric: str) -> Figure:
    """The vertical range is set by where the methods end, so a poor start may lie below it."""
    ends = [y[-1] for _, _, y in lines.values()] + list(references.values())
    spread = max(np.ptp(ends), 0.02)
    lowest = max(min(*ends, *(y.min() for _, _, y in lines.values())), min(ends) - 1.5 * spread)
    highest = max(*ends, *(y.max() for _, _, y in lines.values()))
    yaxis = axis(f"held-out {metric}, mean over sites", range=[lowest - spread / 5, highest + spread / 5])
    shapes = [
        line("y", value, name=name, showlegend=True, layer="below", line={"color": GREY, "width": 1.5, "dash": dash})
        for (name, value), dash in zip(references.items(), ("dot", "dash"), strict=False)
    ]
    drawn = plot(_traces(lines, ".3f"), xaxis, yaxis, shapes=shapes)
    drawn["layout"]["legend"]["tracegroupgap"] = 0
    return drawn
