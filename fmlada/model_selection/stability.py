"""How often each feature is kept when the study is redrawn."""

import numpy as np

from fmlada._utils.parallel import Tick, side_by_side
from fmlada._utils.typing import Floats
from fmlada.data.study import Study
from fmlada.fitting import Settings, fit, prepare
from fmlada.model_selection.folds import assign_folds

RESAMPLES = 40


def resampled_weights(study: Study, settings: Settings, tick: Tick = lambda: None) -> Floats:
    """(RESAMPLES, features, tasks): G on both halves of random splits of the subjects."""

    def on_half(draw: int) -> Floats:
        tick()
        half = assign_folds(study, 2, seed=draw // 2) == draw % 2
        return fit(prepare(study.take(half), settings.align), settings).G

    return np.array(side_by_side(on_half, RESAMPLES))


def selection_rates(study: Study, settings: Settings, tick: Tick = lambda: None) -> Floats:
    return resampled_weights(study, settings, tick).any(axis=2).mean(axis=0)
