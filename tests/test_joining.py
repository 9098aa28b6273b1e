"""Whether joining helps, the sparse default, and a hospital that was not in the study."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss
from statsmodels.stats.meta_analysis import combine_effects
from statsmodels.stats.proportion import proportion_confint

from fmlada import FMLADACV, FMLADARegressorCV, compare, export, load_model
from fmlada.baselines import OURS, method_named, mixed
from fmlada.cli import main
from fmlada.comparison.evaluate import evaluate, is_borderline
from fmlada.comparison.new_site import updated
from fmlada.comparison.summary import bootstrap, summarise
from fmlada.comparison.wording import entry
from fmlada.data.samples import load_sample
from fmlada.data.study import Study
from fmlada.metrics.meta_analysis import random_effects
from fmlada.model_selection.grid import RECOMMENDED, TunedFMLADA, tune
from fmlada.model_selection.nested import HeldOut
from fmlada.outcomes import Binary

FIXTURES = Path(__file__).parent / "fixtures"
QUICK = TunedFMLADA(p=1.0, sharing=0.9)
WEIGHTS = np.array([1.0, -0.8, 0.6, 0, 0, 0, 0, 0])


def hospitals(sizes, intercepts=None, seed=0, weights=WEIGHTS):
    """The same odds ratios everywhere."""
    rng, task = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    X, intercepts = (
        rng.normal(size=(len(task), len(weights))),
        np.zeros(len(sizes)) if intercepts is None else intercepts,
    )
    y = np.where(rng.random(len(task)) < expit(X @ weights + np.take(intercepts, task)), 1.0, -1.0)
    names = tuple(f"x{j}" for j in range(len(weights))), tuple(f"H{m}" for m in range(len(sizes)))
    return Study(X, y, task, np.arange(len(y)), *names, Binary(("no", "yes")))


def frame_of(study):
    columns = {"site": np.take(study.tasks, study.task), "died": np.where(study.y > 0, "yes", "no")}
    return pd.DataFrame(study.X, columns=study.features).assign(**columns)


def log_loss_of(study, scores):
    return np.logaddexp(0, -study.y * scores).mean()


def test_alone_owes_nothing_to_the_other_sites_and_pooled_has_one_rule():
    study = hospitals([80, 60, 50])
    other = replace(study, X=np.where(study.task[:, None] > 0, 9 * study.X[::-1], study.X))
    own = study.take(study.task == 0)
    first, second = (method_named("local", QUICK).fit(each).scores(own.X, own.task) for each in (study, other))
    assert np.array_equal(first, second)
    G = method_named("pooled", QUICK).fit(study).G
    assert pytest.approx(np.ones((3, 3))) == np.corrcoef(G.T)


def test_pooling_classes_against_the_rest_leaves_nothing():
    skin = load_sample("dermatology")
    scores = method_named("pooled", QUICK).fit(skin).scores(skin.X, skin.task)
    assert skin.tally(scores).mean[0] == pytest.approx(0.5, abs=0.15)


def test_the_mixed_model_is_the_posterior_mode_at_its_own_variances():
    study = hospitals([40] * 30, np.random.default_rng(1).normal(0, 1, 30))
    weights, own, sd = mixed._fit(study.X, study.y, study.task, 30, study.outcome)
    assert sd == pytest.approx(1, abs=0.3)

    def objective(intercepts):
        scores = weights[0] + study.X @ weights[1:] + intercepts[study.task]
        return len(scores) * log_loss_of(study, scores) + intercepts @ intercepts / (2 * sd**2)

    assert own == pytest.approx(minimize(objective, np.zeros(30)).x, abs=0.01)
    assert weights[1:] == pytest.approx(WEIGHTS, abs=0.2)


def test_the_default_keeps_few_of_many_features_and_predicts_like_the_blend():
    weights = np.append(np.ones(5), np.zeros(495))
    training, test = hospitals([130] * 3, weights=weights), hospitals([700] * 3, seed=1, weights=weights)
    tuning = tune(training)
    sparse, blend = tuning.model(training), tuning.model(training, "average")
    assert sparse.G[:5].all()
    assert sparse.G.any(axis=1).sum() < 100 < blend.G.any(axis=1).sum()
    assert test.tally(sparse.scores(test.X, test.task)).mean > test.tally(blend.scores(test.X, test.task)).mean - 0.003


def test_sites_with_the_same_odds_ratios_get_weights_of_one_size():
    study = hospitals([400, 150, 40, 25], [0, -2.5, 1, -1])
    sizes = np.linalg.norm(RECOMMENDED.fit(study).G, axis=0)
    assert sizes.max() < 1.6 * sizes.min()


def test_a_tiny_site_of_cases_alone_borrows_its_intercept():
    study = hospitals([100] * 8 + [3])
    model = QUICK.fit(replace(study, y=np.where(study.task == 8, 1.0, study.y)))
    assert expit(model.scores(np.zeros((1, 8)), np.array([8]))) == pytest.approx(0.5, abs=0.1)


def test_skewed_values_cost_nothing_against_their_logarithms():
    training, test = hospitals([150] * 3), hospitals([1000] * 3, seed=1)
    plain = QUICK.fit(training).scores(test.X, test.task)
    skewed = QUICK.fit(replace(training, X=np.exp(1.5 * training.X))).scores(np.exp(1.5 * test.X), test.task)
    assert test.tally(skewed).mean == pytest.approx(test.tally(plain).mean, abs=0.003)


@pytest.mark.parametrize("seed", range(5))
def test_random_effects_agree_with_statsmodels(seed):
    rng = np.random.default_rng(seed)
    variances = rng.uniform(0.02, 0.3, 9)
    values = rng.normal(1, np.sqrt(variances + 0.3))
    peer = combine_effects(values, variances, method_re="pm")
    assert random_effects(values, variances)[:3] == pytest.approx(
        (peer.mean_effect_re, peer.var_eff_w_re, peer.tau2), abs=1e-4
    )


def test_no_interval_has_zero_width_and_visits_count_as_their_person():
    study = hospitals([25, 25])
    study = replace(study, y=np.where(np.arange(50) % 5 < 2, 1.0, -1.0)).take(np.repeat(np.arange(50), 7))
    perfect = HeldOut(np.zeros(350, dtype=int), 3 * study.y + study.X[:, 0] / 10, np.zeros((1, 2)), None)
    draws = bootstrap(study, perfect, "likely")
    table = summarise(study, {OURS: draws, "local": draws})
    assert entry(table, OURS, "accuracy", "H0") == pytest.approx((1, *proportion_confint(25, 25, method="wilson")))
    assert entry(table, OURS, "auc", "H0")[1] < 0.9
    assert not (table.low >= table.high).any()


def test_a_model_that_keeps_nothing_forecasts_nothing_for_a_new_site():
    study = hospitals([40] * 4)
    flat = HeldOut(np.zeros(160, dtype=int), np.zeros(160), np.zeros((1, 4)), None)
    assert "auc_prediction" not in set(summarise(study, {OURS: bootstrap(study, flat, "likely")}).metric)


def test_calibration_metrics_agree_with_scikit_learn():
    study = hospitals([300, 200], [0, -1])
    scores = 1.7 * study.X @ WEIGHTS
    draws = bootstrap(study, HeldOut(np.zeros(500, dtype=int), scores, np.zeros((1, 2)), None), "likely")
    for m, rows in enumerate(study.task_rows()):
        cases, risk = study.y[rows] > 0, expit(scores[rows])
        peer = LogisticRegression(C=1e9, tol=1e-10).fit(scores[rows, None], cases)
        found = [draws[metric][0, m] for metric in ("calibration_slope", "observed_expected", "brier")]
        assert found == pytest.approx(
            [peer.coef_.item(), cases.sum() / risk.sum(), brier_score_loss(cases, risk)], abs=1e-4
        )


def test_a_site_that_is_left_out_owes_nothing_to_its_own_labels_and_a_seed_moves_the_folds():
    study = hospitals([80, 60, 50])
    flipped = replace(study, y=np.where(study.task == 0, -study.y, study.y))
    first, second = (evaluate(each, [OURS], "likely", ours=QUICK, leave_site_out=True) for each in (study, flipped))
    assert np.array_equal(first[0][OURS].scores[:80], second[0][OURS].scores[:80])
    assert entry(first[1], OURS, "auc_prediction")[1] < entry(first[1], OURS, "auc")[1]
    assert not compare(study, methods=["mixed"], seed=1).equals(compare(study, methods=["mixed"]))
    with pytest.raises(ValueError, match="people of its own"):
        compare(load_sample("dermatology"), leave_site_out=True)


@pytest.mark.parametrize(("errors", "expected"), [(0.3, False), (2.0, True), (-2.0, True), (6.0, False)])
def test_folds_are_repeated_only_for_a_close_verdict(errors, expected):
    study, noise = hospitals([50]), np.append(0, np.random.default_rng(0).normal(0, 0.01, 1000))[:, None]
    assert (
        is_borderline(study, {OURS: {"auc": 0.8 + 0.01 * errors + noise}, "local": {"auc": 0.8 + 0 * noise}})
        == expected
    )


@pytest.fixture(scope="module")
def fitted():
    frame = frame_of(hospitals([120] * 6, [-1.2, -0.6, -0.2, 0.2, 0.6, 1.2]))
    return FMLADACV(p=1.0, sharing=0.9, task_column="site").fit(frame.drop(columns="died"), frame.died)


def test_the_overall_rule_is_that_of_a_typical_site(fitted):
    new = frame_of(hospitals([3000], seed=5)).assign(site="Elsewhere")
    with pytest.raises(ValueError, match="new_site=True"):
        fitted.predict_proba(new)
    risk = fitted.predict_proba(new, new_site=True)[:, 1]
    assert np.abs(risk - expit(new.iloc[:, :8] @ WEIGHTS)).mean() < 0.05
    assert fitted.predict_proba(new.assign(site="H0"), new_site=True) == pytest.approx(
        fitted.predict_proba(new.assign(site="H0"))
    )


@pytest.mark.parametrize(
    ("weights", "people"), [(WEIGHTS, 20), (WEIGHTS, 50), (WEIGHTS * [-1, 1, 0, 0, 0, 0, 0, 0], 50)]
)
def test_an_update_is_on_average_no_worse_than_the_overall_rule_or_the_site_alone(fitted, weights, people):
    losses = []
    for seed in range(12):
        site = hospitals([people + 500], [np.random.default_rng(seed).normal(0, 0.9)], seed, weights)
        own, test = site.take(np.arange(people)), site.take(np.arange(people, people + 500))
        after = updated(fitted.model_, own, "new").scores(test.X, np.full(500, 6))
        rivals = fitted.model_.new_site_scores(test.X), method_named("local", QUICK).fit(own).scores(test.X, test.task)
        losses.append([log_loss_of(test, scores) for scores in (after, *rivals)])
    assert np.mean(losses, axis=0).argmin() == 0


def test_a_regressor_is_updated_too():
    study = hospitals([100] * 3 + [230])
    frame, y = frame_of(study).drop(columns="died"), study.X @ WEIGHTS + 5 * (study.task == 3) + 0.3 * study.y
    model = FMLADARegressorCV(p=1.0, sharing=0.9, task_column="site").fit(frame[:300], y[:300])
    assert model.update(frame[300:330], y[300:330], "H3").score(frame[330:], y[330:]) > 0.9


def test_the_commands_agree_with_python_and_leave_the_other_sites_as_they_were(fitted, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    new = frame_of(hospitals([200], [1.5], seed=3)).assign(site="Leeds")
    new.to_csv("new.csv", index=False)
    fitted.save("model.json")
    with pytest.raises(SystemExit):
        main(["predict", "model.json", "new.csv", "--out", "scores.csv"])
    assert "--new-site" in capsys.readouterr().err
    main(["predict", "model.json", "new.csv", "--new-site", "--out", "scores.csv"])
    assert pd.read_csv("scores.csv").probability.to_numpy() == pytest.approx(
        fitted.predict_proba(new, new_site=True)[:, 1]
    )
    main(["validate", "model.json", "new.csv", "--new-site", "--out", "results.csv"])
    results = pd.read_csv("results.csv").fillna({"task": ""})
    assert results.value.to_numpy() == pytest.approx(fitted.validate(new, new.died, new_site=True).value.to_numpy())
    assert entry(results, OURS, "observed_expected", "Leeds")[1] > 1
    main(["update", "model.json", "new.csv", "--site", "Leeds", "--out", "new.json"])
    after = load_model("new.json")
    assert after.predict_proba(new) == pytest.approx(fitted.update(new, new.died, "Leeds").predict_proba(new))
    assert np.array_equal(after.predict_proba(new.assign(site="H2")), fitted.predict_proba(new.assign(site="H2")))
    with pytest.raises(ValueError, match="name of its own"):
        export.update(after, new, "leeds")


def test_a_version_1_model_says_what_it_cannot_do():
    old, rows = export.load(FIXTURES / "model_v1.json"), FIXTURES / "model_v1_rows.csv"
    for attempt in (lambda: export.predict(old, rows, new_site=True), lambda: export.update(old, rows, "New")):
        with pytest.raises(ValueError, match=r"format 1.*no overall rule"):
            attempt()


def test_forcing_a_column_reports_what_the_others_add():
    _, table = evaluate(hospitals([150, 150]), [OURS], "likely", ours=replace(QUICK, force=("x7",)))
    gain, low, _ = entry(table, OURS, "auc_minus_forced")
    assert gain == pytest.approx(entry(table, OURS, "auc")[0] - entry(table, "forced", "auc")[0])
    assert low > 0.1
