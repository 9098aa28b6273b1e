"""The likeness of every two tasks' models, as a heatmap."""

import numpy as np

from fmlada.arrays import Floats
from fmlada.data.study import Study
from fmlada.figures.style import Figure, figure, named_axis, note, plain

_MOST_NUMBERED_TASKS, _MOST_NAMED_TASKS = 10, 25
_MOST_HOVERED_TASKS = 150  # Every pair of names is sent to the browser.
_SCALE = [[0, "rgba(176,79,163,0.8)"], [0.5, "rgba(134,143,154,0.08)"], [1, "rgba(31,154,139,0.8)"]]


def likeness_figure(study: Study, cosines: Floats) -> Figure:
    tasks = len(study.tasks)
    hovered = list(map(plain, study.tasks)) if tasks <= _MOST_HOVERED_TASKS else []
    gap = 2 if tasks <= _MOST_NAMED_TASKS else 0
    cells = {
        **{"type": "heatmap", "z": cosines, "zmin": -1, "zmax": 1, "colorscale": _SCALE, "xgap": gap, "ygap": gap},
        "text": [[f"{one}<br>{other}" for other in hovered] for one in hovered],
        "hovertemplate": "%{text}<br>" * bool(hovered) + "cosine %{z:.2f}<extra></extra>",
        "hoverongaps": False,
        "colorbar": {"thickness": 8, "len": 0.6, "outlinewidth": 0, "tickvals": [-1, 0, 1]}
        | {"ticktext": ["−1 opposite", "0 unrelated", "1 alike"]},
    }
    numbers = [
        note("none" if np.isnan(value) else f"{value:.2f}", x, y, xref="x", yref="y")
        for (y, x), value in np.ndenumerate(cosines if tasks <= _MOST_NUMBERED_TASKS else [])
    ]
    names = named_axis([plain(name, 24) for name in study.tasks], most=_MOST_NAMED_TASKS, constrain="domain")
    return figure(
        [cells],
        xaxis=names | {"range": [-0.5, tasks - 0.5]},
        yaxis=names | {"range": [tasks - 0.5, -0.5], "scaleanchor": "x"},
        annotations=numbers,
    )
