"""Local minima, correlated features, and sites with different supports."""

from dataclasses import replace

import numpy as np

from fmlada._utils.text import counted
from fmlada.figures.style import GREY, ORANGE, TEAL, axis, curve, dots, named_axis, note, plot
from fmlada.lessons import failures
from fmlada.lessons.failures import LAM_RATIO, SAMPLES, STARTS, TWIN_TRUTH
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.widgets import Chart, Slider, Widget
from fmlada.ui.learn.options import TWINS, P
from fmlada.ui.learn.step import Step, chart, heatmap


def _starts_chart(p: float, twins: float) -> Chart:
    ended = failures.endings(p, twins)
    best = min(ended.objectives.min(), ended.default)
    excess, default = 100 * (np.sort(ended.objectives) / best - 1), 100 * (ended.default / best - 1)
    traces = [
        curve([1, STARTS], [default, default], ORANGE, "default solver", width=1.5),
        dots(np.arange(1, STARTS + 1), excess.round(4), TEAL, "random start", size=7),
    ]
    top = max(5, 1.1 * excess.max(), 1.1 * default)
    verdict = "is as low as any" if default < 1e-4 else f"is {default:.2g}% above the best"
    return chart(
        "starts",
        plot(traces, axis("starts, best first"), axis("objective above the best, %", range=[-0.04 * top, top])),
        "The start matters",
        f"{STARTS} random starts end at {counted(ended.supports, 'set')} of features. The default solver {verdict}.",
        "Plain descent on one sample, from random weights. The default solver starts from a p = 1 fit, and then "
        "tries adding, dropping and swapping rows. That helps, and guarantees nothing.",
    )


def _twins_chart(p: float, twins: float) -> Chart:
    kept, true = failures.kept_in_samples(p, twins), np.flatnonzero(TWIN_TRUTH.any(axis=1))
    others = np.setdiff1d(np.arange(len(TWIN_TRUTH)), [true, true + 1])
    bars = [
        {"type": "bar", "orientation": "h", "x": kept[:, rows].sum(axis=0), "y": rows, "name": name, "width": 0.7}
        | {"marker": {"color": colour}, "hoverinfo": "x"}
        for name, rows, colour in (("planted", true, TEAL), ("its twin", true + 1, ORANGE), ("noise", others, GREY))
    ]
    swapped = np.sum((kept[:, true + 1] & ~kept[:, true]).any(axis=1))
    names = named_axis(list(failures.twin_samples(twins)[0].study.features), range=[len(TWIN_TRUTH) - 0.5, -0.5])
    return chart(
        "stand_ins",
        plot(bars, axis("samples that keep the feature", range=[0, SAMPLES]), names, barmode="overlay"),
        "A twin can stand in",
        f"In {swapped} of {SAMPLES} fresh samples, a planted feature is dropped and its twin is kept instead.",
        "A twin is correlated with a planted feature, and has no effect of its own.",
    )


def _supports_chart(p: float) -> Chart:
    example = failures.separate_supports()
    G, (row, site) = example.weights(p, LAM_RATIO), np.nonzero(example.truth)
    drawn = heatmap(replace(example.study, truth=None), G)
    drawn["data"].append(dots(site, row, TEAL, symbol="diamond", line={"color": "white", "width": 1}))
    key = f"<span style='color:{TEAL}'>◆</span> planted"
    drawn["layout"]["annotations"].append(note(key, 0, 0, xanchor="right", yanchor="top", xshift=-14, yshift=-6))
    return chart(
        "supports",
        drawn,
        "Sites may need different features",
        f"{np.count_nonzero(G[row, site])} of {len(row)} planted weights are found, and with them "
        f"{np.count_nonzero(G[example.truth == 0])} that should be zero.",
        "Another study, without twins, in which no feature matters at two sites. A row kept for one site is kept "
        "for all. The ℓ1 penalty of step 1 suits it better.",
    )


def view(choices: Choices) -> list[Widget]:
    p, twins = choices[P], choices[TWINS]
    return [Slider(P), Slider(TWINS), _starts_chart(p, twins), _twins_chart(p, twins), _supports_chart(p)]


STEP = Step(
    "When should you distrust the chosen features?",
    "Three small studies that are hard for this penalty. In the first two, every feature has a correlated twin. In "
    f"the third, each site depends on features of its own. All are fitted at λ = {LAM_RATIO:g} λmax.",
    "Set p to 1: the problem is convex and every start agrees. Below 1 there can be local minima. "
    "A kept feature may only stand in for the real one. And no p suits sites that need different features, "
    "because a row is kept for all or for none.",
    view,
    (1, 1, 1),
)
