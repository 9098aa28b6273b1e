"""The estimators inside scikit-learn's pipelines, searches and cross-validation."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone, is_regressor
from sklearn.metrics import balanced_accuracy_score, log_loss, mean_absolute_error
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, LeaveOneOut, cross_val_predict, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fmlada import FMLADA, FMLADACV, FMLADARegressor, FMLADARegressorCV, task_scorer

rng = np.random.default_rng(0)
person = rng.permutation(np.repeat(np.arange(90), 2))
index = rng.permutation(len(person))
SUBJECT, SITE = pd.Series(person, index).map("patient-{}".format), pd.Series(np.array(list("CAB"))[person % 3], index)
X = pd.DataFrame(rng.normal(size=(len(person), 4)), index, list("abcd"))
LEVEL = X.a + np.where(SITE == "A", -1, 1) * X.b + 0.5 * rng.normal(size=len(X))
ILL = (LEVEL > 0).map({True: "ill", False: "fit"})
ROUTED = {"task": SITE, "subject": SUBJECT, "groups": SUBJECT}
QUICK = {"p": 1.0, "sharing": 0.0, "folds": 2}
RATIOS = {"lam_ratio": [1.0, 0.1]}


@pytest.fixture(autouse=True)
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


@pytest.mark.parametrize("model", [FMLADA(), FMLADACV(**QUICK), FMLADARegressor(), FMLADARegressorCV(**QUICK)], ids=str)
def test_a_search_over_a_pipeline_scores_as_a_plain_loop_does(model):
    y, pipeline = LEVEL if is_regressor(model) else ILL, make_pipeline(StandardScaler(), model)
    grid = {f"{pipeline.steps[-1][0]}__lam_ratio": [1.0, 0.1]}
    search = GridSearchCV(pipeline, grid, cv=GroupKFold(2), return_train_score=True).fit(X, y, **ROUTED)
    plain = []
    for training, test in GroupKFold(2).split(X, groups=SUBJECT):
        fitted = clone(model).set_params(lam_ratio=0.1)
        fitted.fit(*(each.iloc[training] for each in (X, y, SITE, SUBJECT)))
        plain.append(fitted.score(*(each.iloc[test] for each in (X, y, SITE))))
    assert (search.best_index_, search.best_score_) == (1, pytest.approx(np.mean(plain)))
    saved = pickle.dumps(search)
    assert b"patient-" not in saved
    assert np.array_equal(*(each.best_estimator_.predict(X, task=SITE) for each in (search, pickle.loads(saved))))


@pytest.mark.parametrize(
    ("model", "name", "metric"),
    [
        (FMLADA(), "balanced_accuracy", lambda m, X, y, task: balanced_accuracy_score(y, m.predict(X, task))),
        (FMLADA(), "roc_auc", lambda m, X, y, task: m.score(X, y, task)),
        (FMLADACV(**QUICK), "neg_log_loss", lambda m, X, y, task: -log_loss(y, m.predict_proba(X, task))),
        (
            FMLADARegressor(),
            "neg_mean_absolute_error",
            lambda m, X, y, task: -mean_absolute_error(y, m.predict(X, task)),
        ),
    ],
)
def test_a_task_scorer_is_the_mean_of_each_tasks_metric(model, name, metric):
    y = LEVEL if is_regressor(model) else ILL
    fitted = clone(model).fit(X, y, SITE)
    expected = np.mean([metric(fitted, X[m == SITE], y[m == SITE], SITE[m == SITE]) for m in "ABC"])
    assert pickle.loads(pickle.dumps(task_scorer(name)))(fitted, X, y, task=SITE) == pytest.approx(expected)


def test_task_scorers_work_in_nested_cross_validation_of_a_pipeline():
    pipeline, grid = make_pipeline(StandardScaler(), FMLADA()), {"fmlada__lam_ratio": [1.0, 0.1]}
    search = GridSearchCV(pipeline, grid, cv=GroupKFold(2), scoring=task_scorer("roc_auc"))
    scoring = {name: task_scorer(name) for name in ("roc_auc", "accuracy")}
    several = cross_validate(search, X, ILL, cv=GroupKFold(2), scoring=scoring, params=ROUTED)
    own = cross_validate(search, X, ILL, cv=GroupKFold(2), params=ROUTED)
    assert several["test_roc_auc"] == pytest.approx(own["test_score"])
    assert several["test_accuracy"].min() > 0.7


@pytest.mark.parametrize(
    ("options", "routed", "message"),
    [
        ({"scoring": "roc_auc"}, {}, "named scorers.*task_column"),
        ({"scoring": ["roc_auc", "accuracy"], "refit": False}, {}, "task_scorer"),
        ({"cv": KFold(2)}, {"subject": SUBJECT}, "GroupKFold"),
        ({"cv": KFold(2), "scoring": task_scorer("accuracy")}, {"subject": SUBJECT}, "GroupKFold"),
        ({"cv": GroupKFold(3)}, {"groups": SITE}, "Unknown task"),
        ({"cv": LeaveOneOut()}, {}, "larger folds"),
        ({"scoring": task_scorer("neg_log_loss")}, {}, "predict_proba"),
    ],
)
def test_a_search_that_cannot_be_right_stops_and_names_the_remedy(options, routed, message):
    with pytest.raises((ValueError, AttributeError), match=message):
        GridSearchCV(FMLADA(), RATIOS, error_score="raise", **options).fit(X, ILL, task=SITE, **routed)


@pytest.mark.parametrize("scoring", [None, "roc_auc", task_scorer("roc_auc")])
def test_without_routing_a_search_of_several_tasks_stops_and_one_of_a_single_task_works(scoring):
    search = GridSearchCV(FMLADA(), RATIOS, cv=2, scoring=scoring, error_score="raise")
    with sklearn.config_context(enable_metadata_routing=False):
        assert search.fit(X, ILL).best_index_ == 1
        with pytest.raises(ValueError, match="enable_metadata_routing=True"):
            search.fit(X, ILL, task=SITE)


def test_errors_that_nothing_would_swallow_stay_value_errors():
    with pytest.raises(ValueError, match="task_scorer"):
        GridSearchCV(FMLADA(), RATIOS, scoring="roc_auc", error_score="raise").fit(X, ILL, task=SITE)
    with pytest.raises(ValueError, match="cross_val_predict"):
        cross_val_predict(FMLADA(), X, ILL, params={"task": SITE})
    with pytest.raises(ValueError, match="best_estimator_"):
        GridSearchCV(FMLADA(), RATIOS, cv=2).fit(X, ILL, task=SITE).predict(X)
