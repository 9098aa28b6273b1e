import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from fmlada import FMLADA
from fmlada.alignment import ALIGNMENTS
from fmlada.solvers import SOLVERS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def sites(sizes=(50, 40, 60), features=8, seed=0):
    rng = np.random.default_rng(seed)
    site = rng.permutation(np.repeat(list("CAB")[: len(sizes)], sizes))
    X = rng.normal(size=(len(site), features))
    y = np.where(X[:, 0] + np.where(site == "A", -1, 1) * X[:, 1] + 0.5 * rng.normal(size=len(X)) > 0, "ill", "fit")
    return X, y, site


@parametrize_with_checks([FMLADA()])
def test_it_passes_the_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # One check is skipped without it.
    check(estimator)


def test_one_task_at_p_1_is_the_lasso():
    X, y, _ = sites()
    model = FMLADA(p=1).fit(X, y)
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    peer = Lasso(alpha=model.lam_, tol=1e-12).fit(standard, np.where(y == "ill", 1, -1))
    assert model.coef_[0] == pytest.approx(peer.coef_, abs=1e-5)
    assert model.decision_function(X) == pytest.approx(peer.predict(standard), abs=1e-5)


def test_each_task_gets_its_own_rule_and_the_score_is_within_tasks():
    model = FMLADA().fit(*sites())
    X, y, site = sites(seed=1)
    assert model.tasks_.tolist() == ["A", "B", "C"]
    assert np.sign(model.coef_[:, :2]).tolist() == [[1, -1], [1, 1], [1, 1]]
    scores = model.decision_function(X, task=site)
    expected = np.mean([roc_auc_score(y[site == name] == "ill", scores[site == name]) for name in "ABC"])
    assert model.score(X, y, task=site) == pytest.approx(expected)
    assert np.mean(model.predict(X, task=site) == y) > 0.8


def test_data_frames_with_gaps_fit_like_arrays():
    X, y, site = sites()
    X[::7, 0] = np.nan
    frame = pd.DataFrame(X, columns=list("abcdefgh"), index=np.arange(len(X))[::-1]).convert_dtypes()
    model = FMLADA().fit(frame, pd.Series(y, dtype="category"), task=pd.Series(site, dtype="category"))
    assert np.array_equal(model.coef_, FMLADA().fit(X, y, task=site).coef_)


@pytest.mark.parametrize("labels", [(0, 1), (False, True), (1.5, 2.5), ("no", "yes")])
def test_any_two_labels_do(labels):
    X, y, site = sites()
    y = np.array(labels)[(y == "ill").astype(int)]
    model = FMLADA().fit(X, y, task=site)
    assert np.mean(model.predict(X, task=site) == y) > 0.8
    assert model.score(X, y, task=site) > 0.9


@pytest.mark.parametrize("align", ALIGNMENTS)
def test_a_row_scores_the_same_alone_and_an_unmeasured_feature_is_ignored(align):
    X, y, site = sites()
    training = np.where((site == "B")[:, None] & (np.arange(8) == 0), np.nan, X)
    model = FMLADA(sharing=0.9, align=align).fit(training, y, task=site)
    scores = model.decision_function(X, task=site)
    assert model.coef_[1, 0] != 0
    assert scores == pytest.approx(model.decision_function(training, task=site))
    assert scores[5:6] == pytest.approx(model.decision_function(X[5:6], task=site[5:6]))


def awkward(kind):
    X, y, site = sites(*{"tiny site": [(3, 400)], "one row": [(1, 40)], "wide": [(15, 20, 10), 400]}.get(kind, []))
    if kind == "one class":
        y[site == "B"] = "ill"
    if kind == "duplicates":
        X[:, 2], X[:, 3], X[:, 4], X[site == "A", 5] = X[:, 0], 0.1, np.nan, 7.3
    if kind == "huge":
        X[:, ::2] *= 1e6
    if kind == "all constant":
        X[:] = 0.1
    return X, y, site


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("options", [{}, {"p": 1, "align": "none"}, {"sharing": 0.9, "align": "coral"}])
@pytest.mark.parametrize("kind", ["tiny site", "one row", "wide", "one class", "duplicates", "huge", "all constant"])
def test_awkward_data_gets_a_finite_converged_answer(kind, options, solver):
    X, y, site = awkward(kind)
    model = FMLADA(solver=solver, **options).fit(X, y, task=site)
    assert model.converged_
    assert np.isfinite(model.objective_).all()
    assert np.isfinite(model.decision_function(X, task=site)).all()
    assert model.coef_.any() == (kind != "all constant")
    assert kind != "duplicates" or not model.coef_[:, 3:5].any()


def test_units_change_nothing():
    X, y, site = sites()
    assert FMLADA().fit(X * 1e6 + 1e7, y, site).coef_ == pytest.approx(FMLADA().fit(X, y, site).coef_, abs=1e-6)


def test_a_fit_does_not_remember_earlier_settings():
    model = FMLADA(p=0.1, lam_ratio=0.9).fit(*sites())
    assert np.array_equal(model.set_params(p=0.5, lam_ratio=0.1).fit(*sites()).coef_, FMLADA().fit(*sites()).coef_)


def test_a_trace_gives_the_weights_of_every_iteration():
    model = FMLADA(trace=True).fit(*sites())
    assert model.coef_path_.shape == (len(model.objective_), 3, 8)
    assert np.array_equal(model.coef_path_[-1], model.coef_)


def test_a_search_routes_the_task():
    X, y, site = sites()
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(FMLADA(), {"lam_ratio": [1.0, 0.1]}, cv=3).fit(X, y, task=site)
    assert search.cv_results_["mean_test_score"][0] == 0.5
    assert search.best_params_ == {"lam_ratio": 0.1}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("p", value) for value in (0, 1.1, np.nan, "0.5", None)],
        *[("lam_ratio", 0), ("lam_ratio", 2), ("sharing", 1), ("rotation", -0.1)],
        *[("align", "combat"), ("solver", "sgd"), ("max_iter", 0)],
    ],
)
def test_an_invalid_setting_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} must"):
        FMLADA(**{name: value}).fit(*sites())


def test_tasks_that_are_absent_unknown_or_missing_are_refused():
    X, y, site = sites()
    model = FMLADA().fit(X, y, task=site)
    with pytest.raises(ValueError, match="Pass task="):
        model.predict(X)
    with pytest.raises(ValueError, match=r"Unknown task 'D'.*\['A', 'B', 'C'\]"):
        model.predict(X[:1], task=["D"])
    with pytest.raises(ValueError, match="task is missing in 1 "):
        model.fit(X, y, task=[None, *site[1:]])
    with pytest.raises(ValueError, match="task must have one entry"):
        model.fit(X, y, task=site[1:])


def test_stopping_early_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        FMLADA(solver="irls", max_iter=2).fit(*sites())
