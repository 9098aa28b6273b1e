"""The figures of the Federation page: a round of the protocol, and the races."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from fmlada._utils.text import truncated
from fmlada._utils.typing import Floats
from fmlada.federation.record import Grade
from fmlada.figures.style import (
    FAINT,
    GREY,
    TASK_COLOURS,
    TEAL,
    Figure,
    Trace,
    axis,
    curve,
    dots,
    figure,
    labels,
    line,
    named_axis,
    note,
    plain,
    plot,
    when_narrow,
)
from fmlada.figures.style import task_markers as markers
from fmlada.ui.federation.words import size

MOST_NAMED_SITES = 6
_HOME = "rgba(134,143,154,0.45)"


def _bytes_axis(**options: Any) -> dict[str, Any]:
    return axis(tickformat="~s", ticksuffix="B", hoverformat=".3~s", **options)


def _arrows(starts: Floats, ends: Floats, colour: str, width: float) -> Trace:
    """Points are complex numbers. One trace holds all, with a gap after each."""
    points = np.column_stack([starts, ends, np.full(len(ends), complex(np.nan, np.nan))]).ravel()
    heads = {"symbol": "arrow", "angleref": "previous", "size": [0, 4 + 3.5 * width, 0] * len(ends), "opacity": 1}
    look = {"line": {"color": colour, "width": width}, "marker": heads | {"line": {"width": 0}}, "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "lines+markers", "x": points.real.copy(), "y": points.imag.copy()} | look


def network_figure(sites: Sequence[str], patients: Sequence[int], sent: Floats, received: Floats) -> Figure:
    """The sites in a ring. Of many, only some have their arrows drawn."""
    count, named = len(sites), len(sites) <= MOST_NAMED_SITES
    ring = np.exp(1j * (np.pi / 2 + np.pi / count * (count > 2) - 2 * np.pi * np.arange(count) / count))
    drawn, aside, width = ring[:: -(-count // 16)], *((0.05j, 2) if named else (0.025j, 1))
    traces = [
        _arrows(drawn * (0.4 + aside), drawn * (0.83 + aside), GREY, width),
        _arrows(drawn * (0.83 - aside), drawn * (0.4 - aside), TEAL, width),
    ]
    about = [
        f"{n:,} patients<br>gets {size(r)}<br>sends {size(s)}" for n, r, s in zip(patients, received, sent, strict=True)
    ]
    widths = np.clip(700 / count, 6, 26) * (0.55 + 0.45 * np.sqrt(np.divide(patients, max(patients))))
    dots = {
        "size": widths,
        "color": markers(range(count))["color"] if named else GREY,
        "opacity": 1,
        "line": {"width": 0},
    }
    hover = [f"{plain(site)}<br>{text}" for site, text in zip(sites, about, strict=True)]
    traces.append(
        {"type": "scatter", "mode": "markers", "x": ring.real.copy(), "y": ring.imag.copy(), "marker": dots}
        | {"hovertext": hover, "hoverinfo": "text"}
    )
    at = {"xref": "x", "yref": "y"}
    notes = [note("<b>Coordinator</b><br>has no rows", 0, 0, **at)]
    for site, text, z in zip(labels(sites, 18), about, ring, strict=True) if named else ():
        side = {"yanchor": "bottom", "yshift": 13} if z.imag > 0.1 else {"yanchor": "top", "yshift": -13}
        text = text if count <= 4 else text.split("<br>")[0]
        notes.append(note(f"<b>{site}</b><br>{text}", z.real, z.imag, **at | side))
    key = f"<span style='color:{GREY}'>■</span> request  <span style='color:{TEAL}'>■</span> reply"
    key += "" if named else f"  <span style='color:{GREY}'>●</span> {count:,} sites"
    notes.append(note(key, 0.5, 0, yanchor="top"))
    hub = {"type": "circle", "x0": -0.37, "x1": 0.37, "y0": -0.37, "y1": 0.37, "fillcolor": FAINT, "line": {"width": 0}}
    up = np.abs(ring.imag).max() + 0.8 if named else 1.1
    beside = 40 if named else 0  # For the names, which do not shrink with the ring.
    hidden = {"visible": False, "fixedrange": True}
    return figure(
        traces, annotations=notes, shapes=[hub], margin={"l": beside, "r": beside, "t": 0, "b": 20},
        meta=when_narrow(250, font={"size": 10}),
        xaxis=hidden | {"range": [-1.1, 1.1]}, yaxis=hidden | {"range": [-up, up], "scaleanchor": "x"},
    )  # fmt: skip


def _site_axis(sites: Sequence[str], most: int = 16) -> dict[str, Any]:
    return named_axis(labels(sites, 18), most=most, range=[len(sites) - 0.5, -0.5])


def _bars(sites: Sequence[str], values: Floats, colour: str, **options: Any) -> Trace:
    hover = {"hovertext": list(map(plain, sites)), "hovertemplate": "%{hovertext}: %{x}<extra></extra>"}
    return (
        {"type": "bar", "orientation": "h", "x": values, "marker": {"color": colour, "line": {"width": 0}}}
        | hover
        | options
    )


def by_site_figure(sites: Sequence[str], values: Floats, title: str) -> Figure:
    written = {"texttemplate": "%{x:,.3~f}", "textposition": "outside", "cliponaxis": False}
    bars = _bars(sites, values, TEAL, width=0.4, **written if len(sites) <= 16 else {})
    xaxis, margin = axis(title, hoverformat=",.3~f"), {"l": 8, "r": 30, "t": 8, "b": 8}
    return figure([bars], xaxis=xaxis, yaxis=_site_axis(sites), margin=margin)


def grades_figure(sites: Sequence[str], grades: Floats, metric: str) -> Figure:
    """`grades` has a value, a low and a high for each site; NaN if it was not scored."""
    (value, low, high), few = np.transpose(grades).copy(), len(sites) <= 40
    reach = {
        "array": high - value,
        "arrayminus": value - low,
        "width": 0,
        "thickness": 2 if few else 0.6,
        "color": TEAL,
    }
    trace = {"type": "scatter", "mode": "markers", "x": value, "y": np.arange(len(sites)), "error_x": reach}
    trace |= {"marker": {"color": TEAL, "size": 9 if few else 3}, "hovertext": list(map(plain, sites))}
    trace |= {"hovertemplate": "%{hovertext}: %{x:.3f}<extra></extra>"}
    notes = [note("not scored", 0.5, int(m), yref="y") for m in np.flatnonzero(np.isnan(value)) if len(sites) <= 16]
    xaxis = axis(f"held-out {plain(truncated(metric, 12))}")
    return figure([trace], xaxis=xaxis, yaxis=_site_axis(sites), annotations=notes)


def ledger_figure(sent: Floats, received: Floats, now: int | None = None) -> Figure:
    """`sent` and `received` are (rounds, sites). The rounds after number `now` are faint."""
    rounds = np.arange(len(sent)) + 1
    opacity = np.where(rounds <= (now or len(sent)), 1.0, 0.25)
    traces = [
        {"type": "bar", "x": rounds, "y": side.sum(axis=1), "name": name, "hovertemplate": "%{y}"}
        | {"marker": {"color": colour, "opacity": opacity, "line": {"width": 0}}}
        for name, side, colour in (("replies", sent, TEAL), ("requests", received, GREY))
    ]
    xaxis = axis("round", showgrid=False, range=[0.4, len(sent) + 0.6], **{"dtick": 1} if len(sent) < 12 else {})
    shapes = [line("x", now, layer="below")] if now else []
    drawn = plot(traces, xaxis, _bytes_axis(), barmode="stack", bargap=0.15, hovermode="x", shapes=shapes)
    drawn["layout"]["legend"]["traceorder"] = "normal"
    return drawn


def totals_figure(sites: Sequence[str], sent: Floats, at_home: Sequence[int], now: int) -> Figure:
    traces = [
        _bars(sites, np.array(at_home, dtype=float), _HOME, name="rows, which stay"),
        _bars(sites, sent[:now].sum(axis=0), TEAL, name="sent so far"),
    ]
    if len(sites) > 12:  # Pairs of bars would be too thin to tell apart.
        traces[0] |= {"width": 1}
        traces[1] |= {
            "type": "scatter",
            "mode": "lines",
            "y": np.arange(len(sites)),
            "line": {"color": TEAL, "width": 3},
        }
    reach = 1.04 * max(sent.sum(axis=0).max(), *at_home)
    return plot(traces, _bytes_axis(range=[0, reach]), _site_axis(sites, 8))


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
