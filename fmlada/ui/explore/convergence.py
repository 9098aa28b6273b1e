"""The objective at each iteration, unsmoothed."""

from typing import Any

import numpy as np

from fmlada._utils.typing import Ints
from fmlada.figures.style import (
    FAINT,
    GREY,
    TEAL,
    UNMEASURED_TICKS,
    Figure,
    Trace,
    axis,
    figure,
    line,
    note,
    when_narrow,
)
from fmlada.solvers.base import Solution


def _drawn(solution: Solution) -> Ints:
    """Every early iteration, and ever fewer of the later ones."""
    return np.unique(np.rint(np.geomspace(1, solution.iterations + 1, 400)).astype(np.int64) - 1)


def _by_iteration(solution: Solution, replayed: int, traces: list[Trace], yaxis: dict[str, Any]) -> Figure:
    shapes, notes = [line("x", replayed, visible=replayed < solution.iterations)], []
    if solution.warm_up:
        stage = {"x0": 0, "x1": solution.warm_up - 1, "y0": 0, "y1": 1, "yref": "y domain"}
        shapes.append({"type": "rect", "fillcolor": FAINT, "line": {"width": 0}, "layer": "below"} | stage)
        notes.append(note("p = 1 stage", 0, 1, xanchor="left", yanchor="bottom"))
    xaxis = axis("iteration", range=[0, max(solution.iterations, 1)], showgrid=False, automargin=False, tickformat="d")
    xaxis, yaxis = xaxis | UNMEASURED_TICKS | {"tickangle": 0}, yaxis | UNMEASURED_TICKS
    xaxis |= {"dtick": 1} if solution.iterations < 6 else {}
    # A legend costs more to redraw than all the rest.
    key = [
        f"<span style='color:{trace['line']['color']}'>■</span> {trace['name']}" for trace in traces if "name" in trace
    ]
    notes.append(note("  ".join(key), 1, 1, xanchor="right", yanchor="bottom"))
    margin = {"l": 42, "r": 16, "t": 22, "b": 39}
    return figure(
        traces,
        xaxis=xaxis,
        yaxis=yaxis,
        shapes=shapes,
        annotations=notes,
        hovermode="x",
        margin=margin,
        meta=when_narrow(240, font={"size": 10}),
    )


def objective_figure(solution: Solution, replayed: int) -> Figure:
    """Loss with the penalty stacked on it, and a mark at the iteration being replayed."""
    at = _drawn(solution)
    traces = [
        {"type": "scatter", "x": at, "y": part[at], "name": name, "mode": "lines", "stackgroup": "F"}
        | {"line": {"color": colour, "width": 1.5}, "hovertemplate": "%{y:.4f}"}
        for name, part, colour in (("loss", solution.loss, GREY), ("penalty", solution.penalty, TEAL))
    ]
    return _by_iteration(solution, replayed, traces, axis(automargin=False))


def gap_figure(solution: Solution, replayed: int) -> Figure:
    """The distance to the final objective, on a log scale."""
    at = _drawn(solution)
    gap = np.abs(solution.objective[at] - solution.objective[-1])
    trace = {"type": "scatter", "x": at, "y": np.where(gap > 1e-15, gap, np.nan), "mode": "lines+markers"}
    trace |= {
        "line": {"color": TEAL},
        "marker": {"size": 4},
        "hovertemplate": "%{y:.1e} from the end<extra></extra>",
    }
    return _by_iteration(
        solution,
        replayed,
        [trace],
        axis(type="log", exponentformat="power", minorloglabels="none", automargin=False),
    )
