from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import block_diag
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks
from test_estimator import awkward, sites

from fmlada import FMLADACV, FMLADARegressor, FMLADARegressorCV
from fmlada.data.samples import load_sample
from fmlada.data.simulations import simulate, simulate_stages
from fmlada.data.study import shuffled
from fmlada.fitting import Settings, fit, prepare
from fmlada.model_selection import empirical_bayes
from fmlada.model_selection.cross_validation import PreparedFolds
from fmlada.model_selection.grid import SELECTIONS, Grid, tune
from fmlada.model_selection.stability import selection_rates

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@parametrize_with_checks([FMLADACV(p=1, sharing=0), FMLADARegressor(), FMLADARegressorCV(p=1, sharing=0)])
def test_it_passes_the_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # One check is skipped without it.
    check(estimator)


def test_a_cell_of_the_map_is_the_model_and_the_score_of_its_settings():
    study = load_sample("heart")
    tuning = tune(study)
    for cell in range(0, len(tuning.results.kept), 7):
        chosen = tuning.grid.settings[cell]
        assert tuning.results.kept[cell] == fit(tuning.search.prepared, chosen).G.any(axis=1).sum()
        assert tuning.results.score[cell] == pytest.approx(
            study.mean_over_tasks(PreparedFolds(study, chosen.align).score_at(study, chosen)), abs=2e-3
        )
    near = tuning.results.score >= tuning.results.score.max() - tuning.results.error[tuning.results.score.argmax()]
    assert tuning.results.score[tuning.results.best] == tuning.results.score.max()
    assert near[tuning.results.sparsest]
    assert (
        tuning.results.kept[tuning.results.sparsest]
        == tuning.results.kept[near].min()
        < tuning.results.kept[tuning.results.best]
    )


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from([3, 30]))
def test_the_dense_fit_is_the_gaussian_posterior_written_out_in_full(seed, features):
    prepared = prepare(simulate(tasks=3, rows=12, features=features, seed=seed), "scale")
    X, y = block_diag(*prepared.Xs), np.concatenate([(y - y.mean()) / y.std() for y in prepared.ys])
    fits, logs, priors = [], [], []
    for own in empirical_bayes.SIGNALS:
        for shared in empirical_bayes.SIGNALS[int(own == 0) :]:
            prior = np.kron(own * np.eye(3) + shared, np.eye(features)) / features
            covariance = X @ prior @ X.T + np.eye(36)
            fits.append(prior @ X.T @ np.linalg.solve(covariance, y))
            logs.append(-(np.linalg.slogdet(covariance)[1] + 33 * np.log(y @ np.linalg.solve(covariance, y))) / 2)
            priors.append(11 if own == 0 else 1)
    expected = np.average(fits, axis=0, weights=np.exp((logs - np.max(logs)) / 2) * priors)
    assert empirical_bayes.empirical_bayes_ridge(prepared, prepared.quadratic).T.ravel() == pytest.approx(
        expected, abs=1e-8
    )


def test_calibration_agrees_with_logistic_regression_on_many_rows():
    rng = np.random.default_rng(0)
    study = simulate(tasks=2, rows=5000, features=2)
    scores = rng.normal(size=10000)
    study = replace(study, y=np.where(rng.random(10000) < expit((1 + study.task) * scores - 2 * study.task), 1.0, -1.0))
    for m, found in enumerate(np.transpose(study.outcome.calibrate(study.y, study.task, scores, np.zeros(2))[:2])):
        peer = LogisticRegression(C=1e6).fit(scores[study.task == m, None], study.y[study.task == m])
        assert found == pytest.approx([peer.coef_.item(), peer.intercept_.item()], abs=0.03)


@pytest.mark.parametrize("select", SELECTIONS)
def test_probabilities_hold_on_new_people(select):
    study = simulate(rows=4000, features=12, noise=1.0)
    study = study.take((study.y < 0) | (np.arange(16000) % (1 + study.task) == 0))  # Each site its own prevalence.
    training, test = study.take(study.subject % 13 == 0), study.take(study.subject % 13 > 0)
    chance = FMLADACV(select).fit(training.X, training.y, training.task).predict_proba(test.X, test.task)[:, 1]
    for rows in (*np.array_split(np.argsort(chance), 5), *test.task_rows()):
        assert chance[rows].mean() == pytest.approx(np.mean(test.y[rows] > 0), abs=0.06)


def test_the_sparsest_choice_finds_the_planted_features_and_they_are_the_stable_ones():
    study = simulate(rows=150)
    planted, model = study.truth.any(axis=1), FMLADACV("sparsest").fit(study.X, study.y, study.task)
    assert np.array_equal(model.coef_.any(axis=0), planted)
    rates = selection_rates(study, Settings())
    assert rates[planted].min() > 0.8 > 0.5 > rates[~planted].max()


def test_given_settings_are_kept():
    model = FMLADACV(p=0.4, sharing=0.2).fit(*sites())
    assert (model.p_, model.sharing_, len(model.cv_results_)) == (0.4, 0.2, len(Grid().ratios))


def test_an_empty_choice_and_one_on_the_edge_are_remarked_on():
    study = shuffled(simulate())
    assert "keeps no feature" in tune(study, Grid().fixing(lam_ratio=1.0)).results.remarks()[0]
    assert "smallest tried" in tune(simulate(), Grid(ratios=(1.0, 0.5))).results.remarks()[0]


@pytest.mark.parametrize("kind", ["tiny site", "one row", "one class", "duplicates", "all constant"])
def test_awkward_data_gets_probabilities(kind):
    X, y, site = awkward(kind)
    chance = FMLADACV().fit(X, y, task=site).predict_proba(X, task=site)
    assert ((chance > 0) & (chance < 1)).all()


def test_a_new_patients_stage_comes_from_all_the_tasks():
    training, test = simulate_stages(0), simulate_stages(1)
    model = FMLADACV(p=1, sharing=0.7).fit(
        training.X, training.y, np.array(training.tasks)[training.task], training.subject
    )
    predicted, true = model.predict_stage(test.X, control="Controls"), np.array(test.stages.names)[test.stages.of_row]
    assert np.mean(predicted[true == "AD"] == "AD") > 2 * np.mean(predicted[true == "Controls"] == "AD")
    assert np.mean(predicted[true == "Controls"] == "Controls") > 2 * np.mean(predicted[true == "AD"] == "Controls")
