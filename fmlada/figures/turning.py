"""Training scores before and after the paper's rotation, and held-out scores against its strength."""

import numpy as np

from fmlada.arrays import Floats, Ints
from fmlada.data.study import Study
from fmlada.evaluation.turning import STRENGTHS, in_two_classes
from fmlada.figures.marks import curve, dots, panels, plot
from fmlada.figures.style import CLASS_MARKERS, GREY, TEAL, Figure, Trace, axis, labels, line

_REACH = 4.0  # In standard deviations. Rows further out are drawn at the edge.


def training_figure(study: Study, rows: Ints, before: Floats, after: Floats) -> Figure:
    """Each row keeps its height, which is random and only spreads the rows out."""
    labelled, height = in_two_classes(study), np.random.default_rng(0).random(len(study.y)).round(3)
    groups = [rows[labelled.y[rows] < 0], rows[labelled.y[rows] > 0]]

    def cloud(scores: Floats) -> list[Trace]:
        x = scores.clip(-_REACH, _REACH).round(2)
        return [
            dots(x[some], height[some], "", name, size=5, opacity=0.7, **marker) | {"hoverinfo": "skip"}
            for some, name, marker in zip(groups, labels(labelled.classes or (), 30), CLASS_MARKERS, strict=True)
        ]

    xaxis = {
        "range": [-_REACH - 0.2, _REACH + 0.2],
        "showgrid": False,
        "title": axis("training score")["title"] | {"standoff": 18},
    }
    margin = {"l": 4, "r": 4, "t": 22, "b": 64}
    clouds = {"Without Q": cloud(before), "After Q": cloud(after)}
    return panels(clouds, xaxis | {"automargin": False}, axis(visible=False), showlegend=True, margin=margin)


def strength_figure(real: Floats, control: Floats, strength: float, measure: str, chance: float) -> Figure:
    traces = [
        curve(STRENGTHS, scores, colour, name) | {"mode": "lines+markers"}
        for scores, colour, name in ((real, TEAL, "real labels"), (control, GREY, "shuffled labels"))
    ]
    ticks = {"tickvals": [0, 0.25, 0.5, 0.75, 1], "ticktext": ["none", "0.25", "0.5", "0.75", "as<br>published"]}
    yaxis = axis(f"{measure}; the dotted line is chance", range=[np.nanmin([chance, *real, *control]) - 0.05, 1.02])
    shapes = [line("y", chance), line("x", strength, line={"color": TEAL, "width": 8}, opacity=0.2)]
    return plot(traces, axis("rotation", range=[-0.04, 1.1], tickangle=0, **ticks), yaxis, shapes=shapes)
