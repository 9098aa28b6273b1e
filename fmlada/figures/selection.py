"""Which features are kept: along the path of lam, and over resamples."""

import numpy as np

from fmlada.arrays import Floats
from fmlada.data.study import Study
from fmlada.figures.style import (
    BLUE,
    FAINT,
    GREY,
    ORANGE,
    TEAL,
    Figure,
    axis,
    figure,
    labels,
    lam_axis,
    line,
    named_axis,
    note,
    plain,
)

_NAMED_PATHS, _DRAWN_PATHS, _BARS = 10, 100, 15


def _spread_out(heights: Floats, gap: float) -> Floats:
    """Raise labels until none is within `gap` of the one below."""
    order, steps = np.argsort(heights), gap * np.arange(len(heights))
    return (np.maximum.accumulate(heights[order] - steps) + steps)[np.argsort(order)]


def path_figure(study: Study, ratios: Floats, path: Floats, ratio: float) -> Figure:
    """Row norms against log lam. The first rows to enter are named, and coloured by their direction."""
    norms = np.linalg.norm(path, axis=2)
    order = [j for j in np.lexsort((-norms.sum(axis=0), -np.count_nonzero(norms, axis=0))) if norms[:, j].any()]
    named, top = order[:_NAMED_PATHS], norms.max() or 1.0
    colours = {j: ORANGE if path[:, j].sum() > 0 else BLUE for j in named}
    traces = [
        {"type": "scatter", "x": ratios, "y": norms[:, j], "mode": "lines", "name": plain(study.features[j])}
        | {
            "line": {"color": colours.get(j, FAINT), "width": 1.6, "shape": "hvh"},
            "hoverinfo": "name+y",
            "hoverlabel": {"namelength": -1},
        }
        for j in order[:_DRAWN_PATHS][::-1]
    ]
    heights = _spread_out(norms[-1, named], top / 14)
    notes = [
        note(name, np.log10(ratios[-1]), norms[-1, j], xref="x", yref="y", xanchor="right")
        | {
            "showarrow": True,
            "arrowhead": 0,
            "arrowwidth": 1,
            "arrowcolor": GREY,
            "ax": -22,
            "ay": height,
            "ayref": "y",
        }
        for j, name, height in zip(named, labels(study.features, 26, named), heights, strict=True)
    ]
    yaxis = axis("row norm", range=[0, 1.05 * heights.max(initial=top)], side="right")
    return figure(
        traces,
        xaxis=lam_axis() | {"range": np.log10([ratios[-1], ratios[0]])},
        yaxis=yaxis,
        annotations=notes,
        shapes=[line("x", ratio)],
        margin={"l": 175, "r": 8, "t": 8, "b": 8},
    )


def stability_figure(study: Study, rates: Floats, kept: np.ndarray) -> Figure:
    """The features chosen most often. Those in the fit to all rows are coloured."""
    rows = np.argsort(-rates, kind="stable")[:_BARS]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": rates[rows],
        "marker": {"color": np.where(kept[rows], TEAL, GREY).tolist()},
    }
    return figure(
        [bars | {"hovertemplate": "%{x:.0%}<extra></extra>"}],
        xaxis=axis("share of half-samples that keep it", range=[0, 1.02], tickformat=".0%"),
        yaxis=named_axis(labels(study.features, 26, rows), range=[len(rows) - 0.5, -0.5]),
    )
