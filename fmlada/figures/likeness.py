"""The likeness of every two tasks' models, as a heatmap."""

import numpy as np

from fmlada.arrays import Floats
from fmlada.data.study import Study
from fmlada.figures.style import Figure, figure, named_axis, note, plain

_MOST_NUMBERED_TASKS, _MOST_NAMED_TASKS = 10, 25
_SCALE = [[0, "rgba(176,79,163,0.8)"], [0.5, "rgba(134,143,154,0.08)"], [1, "rgba(31,154,139,0.8)"]]


def likeness_figure(study: Study, cosines: Floats) -> Figure:
    tasks = len(study.tasks)
    cells = {
        **{"type": "heatmap", "z": cosines, "zmin": -1, "zmax": 1, "colorscale": _SCALE, "xgap": 2, "ygap": 2},
        "text": [[f"{plain(one)}<br>{plain(other)}" for other in study.tasks] for one in study.tasks],
        "hovertemplate": "%{text}<br>cosine %{z:.2f}<extra></extra>",
        "hoverongaps": False,
        "colorbar": {"thickness": 8, "len": 0.6, "outlinewidth": 0, "tickvals": [-1, 0, 1]}
        | {"ticktext": ["−1 opposite", "0 unrelated", "1 alike"]},
    }
    numbers = [
        note("none" if np.isnan(value) else f"{value:.2f}", x, y, xref="x", yref="y")
        for (y, x), value in np.ndenumerate(cosines)
        if tasks <= _MOST_NUMBERED_TASKS
    ]
    names = [plain(name, 24) if m % -(-tasks // _MOST_NAMED_TASKS) == 0 else "" for m, name in enumerate(study.tasks)]
    return figure(
        [cells],
        xaxis=named_axis(names, range=[-0.5, tasks - 0.5], constrain="domain"),
        yaxis=named_axis(names, range=[tasks - 0.5, -0.5], constrain="domain", scaleanchor="x"),
        annotations=numbers,
    )
