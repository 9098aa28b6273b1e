"""The Alignment page's charts of how alike the tasks' fitted models are."""

import numpy as np

from fmlada.arrays import Floats
from fmlada.data.study import Study
from fmlada.evaluation.likeness import cosines
from fmlada.figures.likeness import likeness_figure
from fmlada.text import number, shortened
from fmlada.ui import results
from fmlada.ui.choices import Choices
from fmlada.ui.explore import lam_slider, weights_chart
from fmlada.ui.parts import Chart, Part


def _extremes(study: Study, alike: Floats) -> str:
    compared = np.triu(~np.isnan(alike), 1)
    pairs = np.argwhere(compared)[np.argsort(alike[compared], kind="stable")]
    if not len(pairs):
        return "Fewer than two tasks have any weights, so there is nothing to compare."
    names = shortened(study.tasks, 32)
    least, most = (f"{names[m]} and {names[k]} ({number(alike[m, k], 2)})" for m, k in pairs[[0, -1]])
    return f"Most alike: {most}. Least: {least}." if len(pairs) > 1 else f"The one pair: {most}."


def view(choices: Choices) -> list[Part]:
    study, settings = results.study_of(choices), choices.settings
    G = results.traced_fit(study, settings).G
    alike = cosines(G, results.prepared(study, settings.align).alignment.measured)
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
    return [likeness, weights_chart(study, choices, G, "var(--room)"), lam_slider(choices)]
