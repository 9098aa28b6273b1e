"""Scores and their intervals, against scikit-learn and against a known truth."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import r2_score, roc_auc_score

from fmlada.comparison.summary import bootstrap, summarise
from fmlada.comparison.wording import entry
from fmlada.data.study import Study
from fmlada.metrics import intervals
from fmlada.metrics.intervals import interval, row_weights
from fmlada.model_selection.folds import assign_folds
from fmlada.model_selection.nested import HeldOut
from fmlada.outcomes import Binary, Continuous

TRUTH = {"auc": norm.cdf(1 / np.sqrt(2)), "r2": 0.5, "rmse": 1.0}


def scored_study(tasks, rows, continuous, seed=0):
    rng, task = np.random.default_rng(seed), np.arange(tasks * rows) % tasks
    scores, noise = rng.normal(size=(2, len(task)))
    y = scores + noise if continuous else np.sign(noise)
    names = ("x",), tuple(map(str, range(tasks))), Continuous() if continuous else Binary()
    study = Study(scores[:, None], y, task, np.arange(len(y)), *names)
    return study, HeldOut(assign_folds(study, 3), scores if continuous else scores + y / 2, np.zeros((3, tasks)), None)


def test_many_versions_with_ties_get_each_folds_own_auc():
    study, held_out = scored_study(2, 60, continuous=False)
    versions = np.round([held_out.scores, -3 * held_out.scores, 0 * held_out.scores]).astype(np.float32)
    for (k, version, m), auc in np.ndenumerate(study.tally(versions, held_out.fold).per_fold):
        rows = (held_out.fold == k) & (study.task == m)
        assert auc == pytest.approx(roc_auc_score(study.y[rows], versions[version, rows]))


def test_a_resample_is_scored_as_its_rows_would_be():
    _, weights, *_ = row_weights(scored_study(2, 60, continuous=True)[0].subject)
    rows = np.repeat(np.arange(120), weights[7].astype(int) * (np.arange(120) % 2))
    study, held_out = scored_study(2, 60, continuous=True)
    draws = bootstrap(study, held_out, "likely")
    assert draws["r2"][8, 1] == pytest.approx(r2_score(study.y[rows], held_out.scores[rows]))
    assert draws["rmse"][8, 1] ** 2 == pytest.approx(np.mean((study.y - held_out.scores)[rows] ** 2))
    study, held_out = scored_study(2, 60, continuous=False)
    draws, ill = bootstrap(study, held_out, "likely"), study.y[rows] > 0
    assert draws["sensitivity"][8, 1] == pytest.approx(np.mean(held_out.scores[rows][ill] > 0))
    assert draws["auc"][8, 1] == pytest.approx(
        study.take(rows).tally(held_out.scores[rows], held_out.fold[rows]).per_task[0, 1]
    )


def test_a_resample_of_one_row_has_no_r2():
    study, held_out = scored_study(1, 50, continuous=True)
    assert np.isnan(study.weighted_tally(held_out.scores)(3 * np.eye(50)).per_task).all()


def test_an_auc_interval_is_the_middle_of_the_defined_resamples():
    draws = np.random.default_rng(0).random((101, 3))
    draws[::3, 1] = draws[:, 2] = np.nan
    assert interval(draws)[:, :2] == pytest.approx(np.nanpercentile(draws[1:, :2], [2.5, 97.5], axis=0))
    assert np.isnan(interval(draws)[:, 2]).all()


@pytest.mark.parametrize("metric", TRUTH)
@pytest.mark.parametrize(("tasks", "rows"), [(2, 200), (60, 20)])
def test_the_interval_of_the_mean_covers_the_truth_and_the_estimate(metric, tasks, rows, monkeypatch):
    monkeypatch.setattr(intervals, "DRAWS", 100)
    found = []
    for seed in range(20):
        study, held_out = scored_study(tasks, rows, metric != "auc", seed)
        draws = {metric: bootstrap(study, held_out, "likely")[metric]}
        found.append(entry(summarise(study, {"pooled": draws}), "pooled", metric))
    value, low, high = np.transpose(found)
    assert ((low < value) & (value < high)).all()
    assert np.mean((low < TRUTH[metric]) & (TRUTH[metric] < high)) >= 0.85
    assert np.median(high - low) < 15 * value.std()
