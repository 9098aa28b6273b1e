"""The unit ball, in two slices and as a wireframe, which needs no WebGL."""

from typing import Any

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.figures.style import GREY, ORANGE, TEAL, Figure, Trace, axis, curve, dots, note, plot
from fmlada.lessons import ball
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.widgets import Chart, Slider, Widget
from fmlada.ui.learn.options import PULL, P
from fmlada.ui.learn.step import Step, chart

_CAMERA = np.array([[0.5, -0.3], [0.866, 0.174], [0.0, 0.938]])  # From three weights to the screen.


def _loss(target: Floats, touch: Floats, radius: float) -> list[Trace]:
    x, y = (target + ball.circle(radius)).T
    return [
        curve(x, y, GREY, "contour", width=1.5),
        dots(target[:1], target[1:], GREY, "no penalty", symbol="x", size=9),
        dots(touch[:1], touch[1:], ORANGE, "answer"),
    ]


def _to_scale(traces: list[Trace], xaxis: dict[str, Any], yaxis: dict[str, Any], **layout: Any) -> Figure:
    square = {"dtick": 1, "constrain": "domain"}
    xaxis, yaxis = xaxis | {"range": [-1.1, 2.55]}, yaxis | {"range": [-1.3, 2.15], "scaleanchor": "x"}
    return plot(traces, xaxis | square, yaxis | square, **layout)


def _slice(outline: Floats, target: Floats, touch: Floats, across: str, up: str) -> Figure:
    filled = curve(outline[:, 0], outline[:, 1], TEAL, "ball") | {"fill": "toself", "fillcolor": TEAL + "33"}
    return _to_scale([filled, *_loss(target, touch, float(np.linalg.norm(target - touch)))], axis(across), axis(up))


def _within_chart() -> Chart:
    touch = ball.ROW_1_DIRECTION
    return chart(
        "within",
        _slice(ball.circle(1), ball.ROW_1_PULL * touch, touch, "row 1 at site A", "row 1 at site B"),
        "Within a row",
        f"A circle at every p. With no corner to catch it, the contour touches at ({touch[0]:.2f}, {touch[1]:.2f}): "
        "both sites keep the feature.",
        "The slice in which row 2 is zero, with the best fit in that slice marked. Only the norm of row 1 is "
        "charged for, so no direction is preferred.",
    )


def _weight(value: float) -> str:
    """Only a zero is written as zero."""
    return f"{value:.2f}" if value >= 0.01 else f"{value:.1g}"


def _outcome(p: float, pull: float) -> str:
    row_2 = ball.touch(p, pull)[1]
    return "dropped" if row_2 == 0 else f"kept, at {_weight(row_2)}"


def across_chart(p: float, pull: float) -> Chart:
    target = np.array([ball.ROW_1_PULL, pull])
    return chart(
        "across",
        _slice(ball.outline(p), target, ball.touch(p, pull), "row 1, along its pull", "row 2"),
        "Across rows",
        f"At p = {p:g}, row 2 is {_outcome(p, pull)}." + (f" At p = 1 it is {_outcome(1, pull)}." if p < 1 else ""),
        "The slice through both rows and the unpenalised fit. A touch at a corner sets a whole row to zero.",
    )


def _space_chart(p: float, pull: float) -> Chart:
    target, touch = ball.in_space(np.array([ball.ROW_1_PULL, pull])), ball.in_space(ball.touch(p, pull))
    gap = np.full((1, 3), np.nan)
    x, y = (np.vstack([part for wire in ball.wires(p) for part in (wire, gap)]) @ _CAMERA).round(3).T
    ends = np.diag([1.9, 2.1, 1.6]) @ _CAMERA
    traces = [curve([0, end[0]], [0, end[1]], GREY, width=1, dash="dot") for end in ends]
    traces += [curve(x, y, TEAL, "ball", width=0.8)]
    traces += _loss(target @ _CAMERA, touch @ _CAMERA, float(np.linalg.norm(target - touch)))
    names = [
        note(name, end[0], end[1], xref="x", yref="y", yshift=-14 if end[1] < 0 else 16)
        for name, end in zip(("row 1,<br>site A", "row 1,<br>site B", "row 2"), ends, strict=True)
    ]
    where = "on the sharp rim, where row 2 is zero" if touch[2] == 0 else "off the rim, so both rows are kept"
    return chart(
        "space",
        _to_scale([t | {"hoverinfo": "skip"} for t in traces], *[axis(visible=False)] * 2, annotations=names),
        "All three weights",
        f"The contour, now a sphere, touches at ({', '.join(map(_weight, touch))}): {where}.",
        "The slice across rows, spun about the axis of row 2. On its rim row 2 is zero, and at its tips row 1 is. "
        "The grey circle is the outline of the sphere, which passes in front of the ball.",
    )


def view(choices: Choices) -> list[Widget]:
    p, pull = choices[P], choices[PULL]
    return [Slider(P), Slider(PULL), _within_chart(), across_chart(p, pull), _space_chart(p, pull)]


STEP = Step(
    "Why do rows vanish, and not single weights?",
    "Take three weights: row 1 at sites A and B, and row 2 at site A. The ball holds all whose penalty, "
    "‖row 1‖ᵖ + ‖row 2‖ᵖ, is at most 1. Grow a contour of the loss around the fit with no penalty: the answer is "
    "where it first touches the ball.",
    "Corners make zeros, and there are corners only across rows. At p = 1 the diamond already catches a weakly "
    "pulled row: lower the pull to see it. As p falls the sides cave in, so the corners catch more, and the ball "
    "is no longer convex.",
    view,
    (1, 1, 1),
    data="",
)
