"""The library's results for the study on screen, remembered so that a slider step repeats only the solve."""

from functools import cache, lru_cache

import numpy as np

from fmlada.data.samples import SAMPLES, load_sample
from fmlada.data.simulations import simulate, simulate_eye_tracking, simulate_stages
from fmlada.data.study import Study
from fmlada.evaluation.crossval import score_at
from fmlada.evaluation.projection import project, turned_points
from fmlada.evaluation.shuffle import shuffled
from fmlada.figures.scatter import Panel
from fmlada.fitting import fit, lam_of, prepare
from fmlada.settings import Settings
from fmlada.solvers.solution import Solution
from fmlada.ui import options
from fmlada.ui.cache import per_study
from fmlada.ui.choices import Choices

_dialled = lru_cache(8)(simulate)


@cache
def _built_in(name: str) -> Study:
    return (
        load_sample(name)
        if name in SAMPLES
        else {"stages": simulate_stages, "eye-tracking": simulate_eye_tracking}[name]()
    )


def study_of(choices: Choices) -> Study:
    name = choices[options.DATA]
    if name == options.UPLOAD and choices.upload:
        return choices.upload
    return _dialled(**{dial.key: choices[dial] for dial in options.SIMULATION}) if name == "dials" else _built_in(name)


prepared = per_study(3)(prepare)


def absolute_lam(study: Study, settings: Settings) -> float:
    return lam_of(prepared(study, settings.align), settings)


@per_study(8)
def traced_fit(study: Study, settings: Settings) -> Solution:
    return fit(prepared(study, settings.align), settings, trace=True)


@per_study(2)
def colour_limit(study: Study, loss: str) -> float:
    """A round weight a little above the largest of the default fit, whatever the sliders say."""
    largest = np.abs(fit(prepared(study, Settings.align), Settings(loss=loss)).G).max()
    return float(f"{1.25 * largest:.1g}") or 1.0


cross_validated = per_study(256)(score_at)
projection = per_study(3)(project)


@per_study(8)
def rotation_panels(study: Study, settings: Settings) -> list[Panel]:
    seen, control = projection(study, settings.align), shuffled(study)
    return [
        Panel("After Q", turned_points(study, seen, settings), study.y),
        Panel("Q, shuffled labels", turned_points(control, seen, settings), control.y),
    ]
