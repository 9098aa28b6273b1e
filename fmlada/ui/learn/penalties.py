"""One problem under ridge, l1 and l2,1."""

import numpy as np

from fmlada._utils.text import counted
from fmlada._utils.typing import Floats
from fmlada.lessons.penalties import lasso, problem, ridge
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.widgets import Chart, Slider, Widget
from fmlada.ui.learn.options import LAM
from fmlada.ui.learn.step import Step, chart, heatmap


def _chart(key: str, title: str, G: Floats, help: str) -> Chart:
    kept = G.any(axis=1)
    result = (
        f"{np.sum(G == 0)} of {G.size} weights are zero, with {counted(len(G) - kept.sum(), 'empty row')} and "
        f"{np.sum(kept & ~G.all(axis=1))} partly empty. The sites must measure {counted(kept.sum(), 'feature')}."
    )
    return chart(key, heatmap(problem().study, G), title, result, help)


def view(choices: Choices) -> list[Widget]:
    ratio, prepared = choices[LAM], problem().prepared
    return [
        Slider(LAM, "λmax ×"),
        _chart("ridge", "Ridge: squared weights", ridge(prepared, ratio), "No λ empties it, so it borrows that of ℓ1."),
        _chart("lasso", "ℓ1: absolute weights", lasso(prepared, ratio), "The same as a separate lasso at each site."),
        _chart("rows", "ℓ2,1: row norms", problem().weights(1, ratio), "The ℓ2,p penalty at p = 1: a group lasso."),
    ]


STEP = Step(
    "Which penalty drops a whole feature?",
    "Four sites, A to D, each fit a linear model. Their weights are the columns of a matrix G, so a row is one "
    "feature at every site. Orange is positive, blue negative and blank exactly zero. Only the rows marked as "
    "planted truly matter.",
    "Raise λ. Ridge fades but has no zeros. ℓ1 scatters its zeros, and a feature that any one site keeps must "
    "still be measured. ℓ2,1 keeps or drops a row as a whole. So rows already vanish at p = 1; the next steps "
    "show what a lower p adds.",
    view,
    (1, 1, 1),
)
