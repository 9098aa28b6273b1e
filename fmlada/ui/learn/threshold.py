"""One row's objective, beside the threshold curve that its minimum traces."""

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.figures.style import BLUE, GREY, ORANGE, TEAL, axis, curve, dots, plot
from fmlada.lessons import threshold
from fmlada.lessons.threshold import CUT, JUST_ABOVE
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.widgets import Chart, Slider, Widget
from fmlada.ui.learn.options import INPUT, P
from fmlada.ui.learn.step import Step, chart


def _objective_chart(p: float, z: float) -> Chart:
    x, minima = INPUT.high * np.linspace(0, 1, 300) ** 3, threshold.minima(p, z)  # Dense near the cusp.
    values = threshold.objective(p, z, minima)
    traces = [
        curve(x, threshold.objective(p, z, x), TEAL, "loss + penalty"),
        curve(x, (x - z) ** 2 / 2, GREY, "loss alone", width=1.5, dash="dot"),
        dots(minima[:1], values[:1], ORANGE, "lowest", size=12),
        dots(minima[1:], values[1:], ORANGE, "other", size=12, symbol="circle-open"),
    ]
    result = f"One minimum, at {minima[0]:.2f}."
    if len(minima) > 1:
        result = (
            f"Two minima: {values[0]:.3f} at norm {minima[0]:.2f}, and {values[1]:.3f} at norm {minima[1]:.2f}. "
            + ("They tie." if np.isclose(*values) else "The first is lower.")
        )
    return chart(
        "one_row",
        plot(traces, axis("norm of the row", range=[-0.06, INPUT.high]), axis("objective", range=[0, z**2 / 2 + 0.5])),
        f"The objective of one row, at λ = {threshold.lam_for(p):.2f}",
        f"{result} So the row is {'kept' if minima[0] else 'dropped'}.",
        "(norm − input)² / 2 + λ normᵖ. The default solver minimises this for one row after another.",
    )


def threshold_chart(p: float, z: float) -> Chart:
    below, above = np.linspace(0, CUT, 20), np.linspace(JUST_ABOVE, INPUT.high, 80)
    inputs = np.concatenate([below, [np.nan], above])  # The gap leaves the jump open.

    def broken(exponent: float) -> Floats:
        return np.concatenate([threshold.outputs(exponent, below), [np.nan], threshold.outputs(exponent, above)])

    out, jump = threshold.output(p, z), threshold.output(p, JUST_ABOVE)
    traces = [
        curve(inputs, inputs * (inputs > CUT), GREY, "hard (p → 0)", width=1.5, dash="dot"),
        curve(inputs, broken(1), BLUE, "soft (p = 1)", width=1.5, dash="dash"),
        curve(inputs, broken(p), TEAL, f"p = {p:g}", width=3),
        dots([CUT], [jump], TEAL, symbol="circle-open", size=8),
        dots([z], [out], ORANGE, size=12),
    ]
    leaves = f"jumps from 0 to {jump:.2f}" if p < 1 else "rises from 0 with no jump"
    kept = f"comes out as {out:.2f}, shrunk by {1 - out / z:.0%}" if out else "comes out as zero"
    return chart(
        "threshold",
        plot(traces, axis("input norm", range=[0, INPUT.high]), axis("output norm", range=[-0.08, INPUT.high])),
        "The threshold",
        f"At input {CUT:g} the output {leaves}. An input of {z:.2f} {kept}.",
        f"The proximal map. λ is set for each p so that the cut stays at {CUT:g}, and only the shape changes.",
    )


def view(choices: Choices) -> list[Widget]:
    p, z = choices[P], choices[INPUT]
    return [Slider(P), Slider(INPUT), _objective_chart(p, z), threshold_chart(p, z)]


STEP = Step(
    "What does p below 1 add?",
    "Look at one row alone. The input is the norm that the data asks for; the output is the norm that minimises "
    f"loss plus penalty. λ moves with p so that every curve drops the same rows: those with an input up to {CUT:g}.",
    f"Drag the input through {CUT:g}. Below p = 1 there are two minima, and when they swap places the output jumps. "
    "Large rows then pass almost unshrunk. At p = 1 small rows vanish too, but one minimum slides smoothly and "
    "every kept row loses the same amount.",
    view,
    (1, 1),
    data="",
)
