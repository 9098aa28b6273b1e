"""One colour language, safe for colour-blind readers and legible on white and on near-black.

Orange is the positive class and whatever points to it; blue is the opposite. Tasks take other hues, each with
its own marker. Grey is context.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from numpy.typing import ArrayLike

from fmlada._utils.text import shortened

Figure = dict[str, Any]
Trace = dict[str, Any]

ORANGE, BLUE, TEAL, GREY = "#e8750a", "#2077c8", "#1f9a8b", "#868f9a"
FAINT = "rgba(134,143,154,0.18)"
CLEAR = "rgba(0,0,0,0)"

CLASS_MARKERS = ({"color": BLUE, "symbol": "circle"}, {"color": ORANGE, "symbol": "diamond"})
TASK_COLOURS = ("#1f9a8b", "#b04fa3", "#b5a521", "#7c70d8", "#d4707f", "#5d8f3a", "#78b7dd", "#9c6b4a")
_TASK_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "triangle-down", "pentagon", "star")

# The scale jumps at zero and never fades out, so that a small weight cannot pass for a dropped one.
WEIGHT_SCALE = [
    [0, "rgba(32,119,200,1)"],
    [0.5, "rgba(32,119,200,0.27)"],
    [0.5, "rgba(232,117,10,0.27)"],
    [1, "rgba(232,117,10,1)"],
]

LEGEND_BELOW = {"orientation": "h", "x": 0.5, "xanchor": "center", "y": 0, "yref": "container", "yanchor": "bottom"}
# By default Plotly measures every label, to hide those that stick out. That can be a third of a redraw.
UNMEASURED_TICKS = {"ticklabeloverflow": "allow"}

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "&#36;", "%": "&#37;"})


def plain(text: str) -> str:
    """Text that Plotly shows as it is, with no tag, formula or template."""
    return text.translate(_ENTITIES)


def labels(names: Sequence[str], longest: int, chosen: Iterable[int] | None = None) -> list[str]:
    """Short, distinct and `plain` labels for all the names, or for those at the `chosen` places."""
    short = shortened(tuple(names), longest)
    return [plain(short[place]) for place in (range(len(names)) if chosen is None else chosen)]


def when_narrow(under: int, **layout: Any) -> dict[str, Any]:
    """For a figure's `meta`, which labels.js reads: what changes in its layout at a width `under` so many pixels."""
    return {"under": under, "narrow": layout}


def task_marker(m: int) -> dict[str, str]:
    return {"color": TASK_COLOURS[m % len(TASK_COLOURS)], "symbol": _TASK_SYMBOLS[m % len(_TASK_SYMBOLS)]}


def task_markers(tasks: Iterable[int]) -> dict[str, list[str]]:
    """For one trace that holds points of many tasks."""
    markers = list(map(task_marker, tasks))
    return {part: [marker[part] for marker in markers] for part in ("color", "symbol")}


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    look: dict[str, Any] = {"gridcolor": FAINT, "linecolor": FAINT, "zeroline": False, "ticks": "", "automargin": True}
    look["ticklabelstandoff"] = 3  # Or the first labels of the two axes would touch in the corner.
    # Even an empty title has Plotly measure every label.
    return look | ({"title": {"text": title, "standoff": 5, "font": {"size": 12}}} if title else {}) | options


def named_axis(names: list[str], title: str = "", most: int = 1000, **options: Any) -> dict[str, Any]:
    """An axis with a name at 0, 1, 2 and so on. Unlike a category axis it allows repeats and numbers as names.

    Of more than `most` names, only every second, third and so on is drawn.
    """
    every = -(-len(names) // most) or 1
    ticks = {"tickvals": list(range(0, len(names), every)), "ticktext": names[::every]}
    return axis(title, showgrid=False) | ticks | UNMEASURED_TICKS | options


def lam_axis() -> dict[str, Any]:
    return axis("λ / λmax", type="log", tickvals=[0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1])


def note(text: str, x: float, y: float, **options: Any) -> dict[str, Any]:
    return {"text": text, "x": x, "y": y, "xref": "paper", "yref": "paper", "showarrow": False} | options


def line(across: str, at: float, **options: Any) -> dict[str, Any]:
    """A reference line where the coordinate `across`, "x" or "y", equals `at`."""
    along = "y" if across == "x" else "x"
    ends = {
        f"{across}0": at,
        f"{across}1": at,
        f"{along}0": 0,
        f"{along}1": 1,
        f"{along}ref": f"{along} domain",
    }
    return {"type": "line", "line": {"color": GREY, "width": 1, "dash": "dot"}} | ends | options


def figure(traces: list[Trace], **layout: Any) -> Figure:
    base = {
        "font": {"family": "'Source Sans', sans-serif", "size": 12},
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "showlegend": False,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemsizing": "constant"},
        "hoverlabel": {"bgcolor": "#2b3440", "bordercolor": "#2b3440", "font": {"color": "white"}},
        "modebar": {"bgcolor": CLEAR, "color": GREY, "activecolor": TEAL},
    }
    return {"data": traces, "layout": base | layout}


def _trace(x: ArrayLike, y: ArrayLike, name: str) -> Trace:
    return {"type": "scatter", "x": x, "y": y, "name": name, "showlegend": bool(name), "hoverinfo": "x+y"}


def curve(x: ArrayLike, y: ArrayLike, colour: str, name: str = "", **look: Any) -> Trace:
    """Only a named trace is in the legend."""
    return _trace(x, y, name) | {"mode": "lines", "line": {"color": colour, "width": 2.5} | look}


def dots(x: ArrayLike, y: ArrayLike, colour: str, name: str = "", **look: Any) -> Trace:
    return _trace(x, y, name) | {"mode": "markers", "marker": {"color": colour, "size": 10} | look}


def plot(traces: list[Trace], xaxis: dict[str, Any], yaxis: dict[str, Any], **layout: Any) -> Figure:
    """A figure with its legend above it."""
    drawn = figure(traces, xaxis=xaxis, yaxis=yaxis, **{"showlegend": True} | layout)
    drawn["layout"]["legend"]["itemsizing"] = "trace"  # At a constant size, dashed lines would look solid.
    return drawn


def panels(named: dict[str, list[Trace]], xaxis: dict[str, Any], yaxis: dict[str, Any], **layout: Any) -> Figure:
    """Titled panels in a row, on one vertical axis. The legend, below them, is that of the first."""
    traces, notes = [], []
    for n, (title, drawn) in enumerate(named.items()):
        suffix, left, right = str(n + 1) if n else "", (n + 0.03) / len(named), (n + 0.97) / len(named)
        layout[f"xaxis{suffix}"] = axis(domain=[left, right], showline=True, mirror=True) | xaxis
        notes.append(note(title, (left + right) / 2, 1, xanchor="center", yanchor="bottom"))
        traces += [trace | {"xaxis": f"x{suffix}"} | ({"showlegend": False} if n else {}) for trace in drawn]
    margin = {"l": 8, "r": 4, "t": 22, "b": 8}
    return figure(traces, yaxis=yaxis, annotations=notes, **{"legend": LEGEND_BELOW, "margin": margin} | layout)
