"""The map of held-out score over the grid, and one line of it as a curve."""

import numpy as np

from fmlada.arrays import Floats
from fmlada.evaluation.metrics import Tally
from fmlada.figures.style import GREY, TEAL, Figure, Trace, axis, figure, lam_axis, line, named_axis, when_narrow
from fmlada.settings import Settings
from fmlada.tuning.grid import Grid
from fmlada.tuning.tuner import Tuning

_SCORE_SCALE = [[0, "rgba(31,154,139,0.04)"], [1, "rgba(31,154,139,0.7)"]]


def cell_at(grid: Grid, x: float, y: float) -> Settings:
    """The settings at a point of the map, where lam rises to the right, as on its slider."""
    return grid.settings[round(y) * len(grid.ratios) + len(grid.ratios) - 1 - round(x)]


def map_figure(tuning: Tuning, current: Settings, score_name: str) -> Figure:
    """A row for each sharing and p. Cells are discrete, since the score jumps as rows come and go."""
    grid = tuning.grid
    y, place = np.divmod(np.arange(len(grid.settings)), len(grid.ratios))
    x = len(grid.ratios) - 1 - place

    def table(values: np.ndarray) -> np.ndarray:
        return values.reshape(-1, len(grid.ratios))[:, ::-1]

    marks = np.where(tuning.converged, "", "!").astype(object)
    marks[tuning.sparsest] += "◇"
    marks[tuning.best] += "★"
    scores = np.nan_to_num(tuning.score)
    cells = {
        **{"type": "heatmap", "z": table(tuning.score).tolist(), "xgap": 3, "ygap": 3, "coloraxis": "coloraxis"},
        "hovertemplate": f"{score_name} %{{z:.3f}}<br>Click to use these settings<extra></extra>",
    }
    colours = {
        **{"cmin": min(np.percentile(scores, 10), scores.max() - 0.01), "cmax": scores.max()},
        "colorscale": _SCORE_SCALE,
        "colorbar": {
            "thickness": 8,
            "outlinewidth": 0,
            "title": {"text": f"cross-validated {score_name}", "side": "right"},
        },
    }
    counts = [f"{kept}{mark}" for kept, mark in zip(tuning.kept, marks, strict=True)]
    labels = {"type": "scatter", "x": x, "y": y, "text": counts, "mode": "text", "hoverinfo": "skip"}
    edge = np.array([[-1, 1, 1, -1, -1, np.nan], [-1, -1, 1, 1, -1, np.nan]]) * 0.46

    def outline(chosen: np.ndarray, colour: str, width: float) -> Trace:
        corners = {"x": np.add.outer(x[chosen], edge[0]).ravel(), "y": np.add.outer(y[chosen], edge[1]).ravel()}
        return {
            "type": "scatter",
            "mode": "lines",
            "hoverinfo": "skip",
            "line": {"color": colour, "width": width},
        } | corners

    near_best = outline(tuning.within_one_error, "#1d2630", 1.3) | {"uid": "ink"}  # A page draws it in its text colour.
    here = outline(np.array([cell == current for cell in grid.settings]), "#b04fa3", 3.5)
    names = [f"sharing {sharing:g},  p = {p:.2f}" for sharing in grid.sharings for p in grid.ps]
    brief = [f"{sharing:g}, {p:.2f}" for sharing in grid.sharings for p in grid.ps]
    return figure(
        [cells, near_best, here, labels],
        xaxis=named_axis(
            [f"{ratio:g}" for ratio in grid.ratios[::-1]],
            "λ / λmax",
            range=[-0.5, len(grid.ratios) - 0.5],
            fixedrange=True,
        ),
        yaxis=named_axis(names, range=[len(names) - 0.5, -0.5], fixedrange=True),
        shapes=[line("y", block * len(grid.ps) - 0.5) for block in range(1, len(grid.sharings))],
        coloraxis=colours,
        meta=when_narrow(
            520,
            font={"size": 10},
            yaxis=axis("sharing, p", ticktext=brief),
            coloraxis={"colorbar": {"orientation": "h", "y": 1, "ypad": 2, "title": {"side": "top"}}},
        ),
    )


def curve_figure(ratios: Floats, path: Floats, scores: Tally, ratio: float, score_name: str) -> Figure:
    """The score along lam with its standard error, and the number of kept features on top."""
    kept = path.any(axis=2).sum(axis=1)
    points = {
        "type": "scatter",
        "x": ratios,
        "y": scores.mean,
        "mode": "markers",
        "marker": {"color": TEAL, "size": 7},
    }
    points |= {"error_y": {"array": scores.error, "color": GREY, "thickness": 1, "width": 3}, "customdata": kept}
    points["hovertemplate"] = "%{y:.3f} with %{customdata} features<extra></extra>"
    counts = {
        "overlaying": "x",
        "side": "top",
        "tickvals": ratios[::2],
        "ticktext": kept[::2].tolist(),
        "showgrid": False,
    }
    return figure(
        [points, {"type": "scatter", "x": [], "y": [], "xaxis": "x2"}],
        xaxis=lam_axis(),
        xaxis2=lam_axis() | axis("features kept", tickangle=0, matches="x", **counts),
        yaxis=axis(f"cross-validated {score_name}"),
        shapes=[line("x", ratio)],
    )
