"""Inside the tuning too, a held-out row owes nothing to its own fold."""

from dataclasses import replace

import numpy as np
import pytest

from fmlada import FMLADACV
from fmlada.data.simulations import simulate
from fmlada.fitting import Settings, fit
from fmlada.model_selection.cross_validation import held_out_scores


def test_the_inner_folds_align_on_their_training_rows_only():
    def scores_and_folds(study):
        return held_out_scores(study, "scale", lambda training: fit(training, Settings(p=1)).G[None], folds=2)

    study = simulate(tasks=2, rows=60, features=6, noise=1.0)
    scores, fold = scores_and_folds(study)
    row, *others = np.flatnonzero(fold == 0)
    X = study.X.copy()
    X[others, ::2] *= 100
    assert scores_and_folds(replace(study, X=X))[0][0, row] == pytest.approx(scores[0, row], abs=1e-6)


def test_a_model_that_has_memorised_noise_is_not_confident():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 200)), np.arange(100) % 2
    model = FMLADACV(p=1, lam_ratio=0.05, sharing=0).fit(X, y)
    assert model.score(X, y, task=np.zeros(100)) > 0.99
    # Calibrated on its training scores, it would be sure of new rows too.
    assert np.abs(model.predict_proba(rng.normal(size=(500, 200)))[:, 1] - 0.5).mean() < 0.15
