"""The figures of the Federation page: scores by site, and the races."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from fmlada._utils.text import truncated
from fmlada._utils.typing import Floats
from fmlada.figures.style import (
    GREY,
    TASK_COLOURS,
    TEAL,
    Figure,
    Trace,
    axis,
    curve,
    dots,
    labels,
    line,
    named_axis,
    note,
    plain,
    plot,
)

_MOST_NAMED_SITES = 16
_SERIES = ((TEAL, "circle", 0.0), (GREY, "square", -0.16), (TASK_COLOURS[1], "diamond", 0.16))


def sites_figure(
    sites: Sequence[str],
    series: Mapping[str, Floats],
    metric: str,
    span: Sequence[float] = (),
    ends: Floats | None = None,
) -> Figure:
    """A row for each site, with a marker for each series. The first is the one to watch, and may have interval `ends`.

    The axis covers `span` too, so that it can keep still during a drag.
    """
    rows, few, traces = np.arange(len(sites)), len(sites) <= _MOST_NAMED_SITES, []
    hover = {"hovertext": list(map(plain, sites)), "hovertemplate": "%{hovertext}: %{x:.3f}", "hoverinfo": "all"}
    for (name, values), (colour, symbol, shift) in zip(series.items(), _SERIES, strict=False):
        traces.append(dots(values, rows + shift, colour, name, symbol=symbol, size=10 if few else 5) | hover)
    first = traces[0]["x"]
    if ends is not None:
        reach = {"arrayminus": first - ends[0], "array": ends[1] - first}
        traces[0]["error_x"] = reach | {"width": 0, "thickness": 2 if few else 0.6, "color": TEAL}
    drawn = np.concatenate([span, *series.values(), *([] if ends is None else ends)])
    drawn = drawn[np.isfinite(drawn)] if np.isfinite(drawn).any() else np.array([0.5])
    xrange = [np.floor(20 * drawn.min() - 0.2) / 20, np.ceil(20 * drawn.max() + 0.2) / 20]
    unscored = np.flatnonzero(np.isnan(list(series.values())).all(axis=0) & (few and np.isfinite(first).any()))
    return plot(
        traces, axis(f"held-out {plain(truncated(metric, 12))}", range=xrange),
        named_axis(labels(sites, 18), most=_MOST_NAMED_SITES, range=[len(sites) - 0.5, -0.5]),
        annotations=[note("not scored", 0.5, int(m), yref="y") for m in unscored], showlegend=len(series) > 1,
    )  # fmt: skip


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


def scores_figure(
    lines: Lines, references: Mapping[str, Sequence[float]], xaxis: dict[str, Any], metric: str
) -> Figure:
    """A reference has a value, a low and a high. The last one's band shows how little a small difference means.

    The vertical range is set by where the methods end, so a poor start may lie below it.
    """
    *_, (_, low, high) = references.values()
    ends = [y[-1] for _, _, y in lines.values()] + [each[0] for each in references.values()] + [low, high]
    spread, everything = max(np.ptp(ends), 0.01), np.concatenate([ends, *(y for _, _, y in lines.values())])
    reach = [max(everything.min(), min(ends) - spread / 2) - spread / 20, everything.max() + spread / 20]
    shapes = [line("y", low, y1=high, type="rect", fillcolor=_BAND, line={"width": 0}, layer="below")]
    for (name, grade), dash in zip(references.items(), ("dot", "dash"), strict=False):
        look = {"color": GREY, "width": 1.5, "dash": dash}
        shapes.append(line("y", grade[0], name=name, showlegend=True, layer="below", line=look))
    drawn = plot(_traces(lines, ".3f"), xaxis, axis(f"held-out {metric}, mean over sites", range=reach), shapes=shapes)
    drawn["layout"]["legend"]["tracegroupgap"] = 0
    return drawn
