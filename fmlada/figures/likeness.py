"""The likeness of every two tasks' models, as a heatmap."""

import numpy as np

from fmlada.arrays import Floats
from fmlada.data.study import Study
from fmlada.figures.style import Figure, figure, labels, named_axis, note, plain, when_narrow
from fmlada.text import number

_MOST_NUMBERED_TASKS, _MOST_NAMED_TASKS = 10, 25
_MOST_HOVERED_TASKS = 150  # Every pair of names is sent to the browser.
_SCALE = [[0, "rgba(176,79,163,0.8)"], [0.5, "rgba(134,143,154,0.08)"], [1, "rgba(31,154,139,0.8)"]]


def likeness_figure(study: Study, cosines: Floats) -> Figure:
    tasks = len(study.tasks)
    hovered = list(map(plain, study.tasks)) if tasks <= _MOST_HOVERED_TASKS else []
    gap = 2 if tasks <= _MOST_NAMED_TASKS else 0
    cells = {
        **{"type": "heatmap", "z": cosines, "coloraxis": "coloraxis", "xgap": gap, "ygap": gap},
        "text": [[f"{one}<br>{other}" for other in hovered] for one in hovered],
        "hovertemplate": ("%{text}<br>" if hovered else "") + "cosine %{z:.2f}<extra></extra>",
        "hoverongaps": False,
    }
    key = {"thickness": 8, "len": 0.6, "outlinewidth": 0, "tickvals": [-1, 0, 1]}
    key |= {"ticktext": ["−1 opposite", "0 unrelated", "1 alike"]}
    numbers = [
        note("none" if np.isnan(value) else number(value, 2), x, y, xref="x", yref="y")
        for (y, x), value in np.ndenumerate(cosines if tasks <= _MOST_NUMBERED_TASKS else [])
    ]
    names = named_axis(labels(study.tasks, 24), most=_MOST_NAMED_TASKS, constrain="domain")
    return figure(
        [cells],
        xaxis=names | {"range": [-0.5, tasks - 0.5]},
        yaxis=names | {"range": [tasks - 0.5, -0.5], "scaleanchor": "x"},
        coloraxis={"cmin": -1, "cmax": 1, "colorscale": _SCALE, "colorbar": key},
        annotations=numbers,
        meta=when_narrow(520, font={"size": 10}, coloraxis={"colorbar": {"ticktext": ["−1", "0", "1"]}}),
    )
