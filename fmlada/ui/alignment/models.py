"""How alike the tasks' fitted models are."""

import numpy as np

from fmlada._utils.text import number, shortened
from fmlada._utils.typing import Bools, Floats
from fmlada.data.study import Study
from fmlada.figures.style import Figure, figure, labels, named_axis, note, plain, when_narrow
from fmlada.metrics.scores import ratio
from fmlada.ui.core import options, results
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.evidence import recommended_model
from fmlada.ui.core.widgets import Chart, Widget
from fmlada.ui.explore import recommended
from fmlada.ui.explore.charts import lam_slider, weights_chart


def cosines(G: Floats, measured: Bools) -> Floats:
    """(tasks, tasks): the cosine between the weights that two tasks score with. NaN for a task that has none."""
    used = G * measured.T
    norms = np.linalg.norm(used, axis=0)
    return ratio(used.T @ used, np.outer(norms, norms))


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


def _extremes(study: Study, alike: Floats) -> str:
    compared = np.triu(~np.isnan(alike), 1)
    pairs = np.argwhere(compared)[np.argsort(alike[compared], kind="stable")]
    if not len(pairs):
        return "Fewer than two tasks have any weights, so there is nothing to compare."
    names = shortened(study.tasks, 32)
    least, most = (f"{names[m]} and {names[k]} ({number(alike[m, k], 2)})" for m, k in pairs[[0, -1]])
    return f"Most alike: {most}. Least: {least}." if len(pairs) > 1 else f"The one pair: {most}."


def view(choices: Choices) -> list[Widget]:
    study, settings = results.study_of(choices), choices.settings
    if choices[options.SHOWN] == "recommended":
        model, weights = recommended_model(study), recommended.model_chart(study, "var(--room)")
        G, measured = model.G, model.alignment.measured
    else:
        G, measured = results.traced_fit(study, settings).G, results.prepared(study, settings.align).alignment.measured
        weights = weights_chart(study, choices, G, "var(--room)")
    alike = cosines(G, measured)
    likeness = Chart(
        "likeness",
        likeness_figure(study, alike),
        "Cosine between two tasks' weights",
        "At 1 two tasks weigh the features in the same proportions. Sharing raises it by construction, so leave "
        "that at 0 to see what the data says. A small task looks unlike the others partly through noise.",
        _extremes(study, alike),
        "var(--room)",
        zoom=study.tasks,
    )
    return [likeness, weights, lam_slider(choices)]
