"""Lines, dots and panels, from which small figures are put together."""

from typing import Any

from numpy.typing import ArrayLike

from fmlada.figures.style import LEGEND_BELOW, Figure, Trace, axis, figure, note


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
