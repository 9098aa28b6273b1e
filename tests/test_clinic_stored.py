"""The samples' stored evaluations must be what the library gives today."""

import numpy as np
import pytest

from fmlada.baselines import METHODS
from fmlada.data.samples import SAMPLES, load_sample
from fmlada.model_selection.folds import assign_folds
from fmlada.model_selection.grid import tune
from fmlada.model_selection.nested import OUTER_FOLDS
from fmlada.model_selection.stability import resampled_weights
from fmlada.ui.clinic.evidence import APPROACHES, load

STALE = "The stored evaluation is out of date. Run: python sample_data/evaluations/rebuild.py"


@pytest.mark.parametrize("name", SAMPLES)
def test_one_outer_fold_and_the_refits_come_out_as_stored(name):
    study, stored = load_sample(name), load(name)
    fold = assign_folds(study, OUTER_FOLDS)
    for approach in APPROACHES:
        assert np.array_equal(stored.held_out[approach].fold, fold), STALE
        model = METHODS[approach].fit(study.take(fold != 0), lambda: None)
        scores = model.scores(study.X[fold == 0], study.task[fold == 0])
        # Other rounding can tip one cell of the blend into another local minimum, which moves the scores a little.
        assert np.abs(scores - stored.held_out[approach].scores[fold == 0]).mean() < 0.005, STALE
    weights = resampled_weights(study, stored.refits.best)
    assert weights.shape == stored.refits.weights.shape, STALE
    assert np.isclose(weights, stored.refits.weights, atol=1e-3).all(axis=(1, 2)).mean() >= 0.9, STALE


def test_the_stored_cell_is_the_tuned_best():
    tuning = tune(load_sample("heart"))
    assert load("heart").refits.best == tuning.grid.settings[tuning.results.best], STALE
