"""The origin of a built-in study. The command line uses this too, so that it makes the very study that a page shows."""

from fmlada.export import Origin
from fmlada.ui import options, results
from fmlada.ui.choices import Choices


def built_in(choices: Choices) -> Origin:
    name = choices[options.DATA]
    dials = {dial.key: choices[dial] for dial in options.SIMULATION if name == "dials"}
    return Origin.of_sample(name, results.study_of(choices), dials)
