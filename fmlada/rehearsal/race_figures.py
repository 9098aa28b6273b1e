"""Objectives and held-out scores against what they cost."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fmlada.arrays import Floats
from fmlada.federation.record import Grade
from fmlada.figures.marks import curve, dots, plot
from fmlada.figures.style import GREY, TASK_COLOURS, TEAL, Figure, Trace, axis, line

_COLOURS = {"admm": TEAL, "descent": TEAL, "irls": TASK_COLOURS[1]} | dict(
    zip(("fedavg", "dsml", "dgsp", "dnsp", "mocha", "cocoa"), np.array(TASK_COLOURS)[[1, 7, 2, 6, 3, 4]], strict=True)
)
_ENDS = {"descent": "star", "irls": "diamond", "fedavg": "diamond", "dsml": "square", "dgsp": "triangle-up"}
_ENDS |= {"dnsp": "triangle-down", "mocha": "pentagon", "cocoa": "x"}
_BAND = "rgba(134,143,154,0.1)"

Lines = Mapping[str, tuple[str, Floats, Floats]]  # By key: a name, x and y.


def cost_axis(title: str, lines: Lines, label: Callable[[float], str]) -> dict[str, Any]:
    """A log axis, with every tick written out."""
    costs = np.concatenate([x for _, x, _ in lines.values()])
    steps = (1, 2, 5) if costs.max() < 200 * costs.min() else (1,)
    ticks = [step * 10.0**power for power in range(13) for step in steps]
    reach = [np.log10(costs.min()) - 0.1, np.log10(costs.max()) + 0.1]
    return axis(title, type="log", range=reach, tickvals=ticks, ticktext=list(map(label, ticks)), hoverformat=".3~s")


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


def scores_figure(lines: Lines, references: Mapping[str, Grade], xaxis: dict[str, Any], metric: str) -> Figure:
    """The band is the last reference's interval: it shows how little a small difference means.

    The vertical range is set by where the methods end, so a poor start may lie below it.
    """
    *_, band = references.values()
    ends = [y[-1] for _, _, y in lines.values()] + [each.value for each in references.values()] + [band.low, band.high]
    spread, everything = max(np.ptp(ends), 0.01), np.concatenate([ends, *(y for _, _, y in lines.values())])
    reach = [max(everything.min(), min(ends) - spread / 2) - spread / 20, everything.max() + spread / 20]
    shapes = [line("y", band.low, y1=band.high, type="rect", fillcolor=_BAND, line={"width": 0}, layer="below")]
    for (name, grade), dash in zip(references.items(), ("dot", "dash"), strict=False):
        look = {"color": GREY, "width": 1.5, "dash": dash}
        shapes.append(line("y", grade.value, name=name, showlegend=True, layer="below", line=look))
    drawn = plot(_traces(lines, ".3f"), xaxis, axis(f"held-out {metric}, mean over sites", range=reach), shapes=shapes)
    drawn["layout"]["legend"]["tracegroupgap"] = 0
    return drawn
