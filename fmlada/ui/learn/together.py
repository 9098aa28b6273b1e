"""One p drives the ball, the threshold and a fit to real data."""

from fmlada._utils.typing import Floats
from fmlada.data.study import Study
from fmlada.figures.weights import weights_figure
from fmlada.fitting import Settings
from fmlada.ui.core import results
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.widgets import Slider, Widget
from fmlada.ui.learn.ball import across_chart
from fmlada.ui.learn.options import INPUT, PULL, P
from fmlada.ui.learn.step import Step, chart
from fmlada.ui.learn.threshold import threshold_chart


def _fit(study: Study, p: float) -> Floats:
    return results.traced_fit(study, Settings(p)).G


def view(choices: Choices) -> list[Widget]:
    p, heart = choices[P], results.study_of(Choices({"data": "heart"}))
    G, measured = _fit(heart, p), results.prepared(heart, Settings.align).alignment.measured
    fitted = chart(
        "heart",
        weights_figure(heart, G, measured, results.colour_limit(heart, Settings.loss)),
        f"{G.any(axis=1).sum()} of {len(G)} features kept",
        f"At p = 1, {_fit(heart, 1).any(axis=1).sum()} are kept. Orange points to heart disease and blue away. "
        "Blank is exactly zero.",
        "The fit that the Explore page shows at this p, with its other settings at their defaults.",
    )
    return [Slider(P), across_chart(p, PULL.default), threshold_chart(p, INPUT.default), fitted]


STEP = Step(
    "What does one p do to all three?",
    "The ball of step 2, the threshold of step 3, and a fit to real patients: heart disease at four hospitals (UCI "
    f"Heart Disease), at λ = {Settings.lam_ratio:g} λmax.",
    "Start at p = 1. The heart fit already has empty rows, although the ball and the threshold keep the one row that "
    "they show. As p falls the ball caves in and drops its row, the threshold opens a jump, and the fit's rows leave "
    "abruptly. Fewer features need not predict better: check that on Explore.",
    view,
    (3, 3, 4.4),
    data="real",
)
