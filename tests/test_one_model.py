"""One model, whichever way it is made, saved or asked."""

import runpy
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score

import fmlada
from fmlada import FMLADA, FMLADACV, FMLADARegressorCV, compare, export, intake
from fmlada.cli import main
from fmlada.comparison.wording import entry
from fmlada.data.samples import load_sample
from fmlada.estimators.inputs import DataWarning
from fmlada.home import HOME

COLUMNS = {"task_column": "site", "subject_column": "id"}
QUICK = {"p": 1.0, "sharing": 0.7, **COLUMNS}
HEART = HOME / "sample_data" / "heart.csv"


def patients(seed=0, rows=240):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": [f"p{seed}-{row}" for row in range(rows)],
            "site": np.resize(["east", "north", "west"], rows),
            "age": rng.normal(60, 10, rows).round(1),
            "smoker": rng.choice(["current", "former", "never"], rows),
            "marker": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows).round(3)),
        }
    )
    risk = (frame.age - 60) / 10 + 2 * (frame.smoker == "current") - 1.5 + rng.normal(size=rows)
    return frame, pd.Series(np.where(risk > 0, "yes", "no"), name="relapse")


FRAME, Y = patients()
NEW = patients(1)[0]


@pytest.fixture(scope="module")
def fitted():
    return FMLADACV(**QUICK).fit(FRAME, Y)


def test_columns_of_text_give_the_model_of_their_encoded_arrays(fitted):
    def arrays(frame):
        return np.column_stack([frame.age, pd.get_dummies(frame.smoker)[["former", "never"]], frame.marker]).astype(
            float
        )

    plain = FMLADACV(p=1.0, sharing=0.7).fit(arrays(FRAME), Y, task=FRAME.site, subject=FRAME.id)
    assert list(fitted.features_[1:3]) == ["smoker = former", "smoker = never"]  # "current" is the commonest.
    # Not exactly, since only the frame says that two columns are kept or dropped together.
    assert fitted.predict_proba(NEW) == pytest.approx(plain.predict_proba(arrays(NEW), task=NEW.site), abs=1e-3)
    assert fitted.predict_proba(NEW.drop(columns="id").iloc[:1, ::-1]) == pytest.approx(fitted.predict_proba(NEW)[:1])


@pytest.mark.parametrize("y", [Y, Y == "yes", (Y == "yes") + 1], ids=["text", "bool", "int"])
def test_a_saved_model_has_the_same_methods_and_scores(y, tmp_path):
    model = FMLADACV(**QUICK).fit(FRAME, y)
    model.save(tmp_path / "model.json")
    loaded = fmlada.load_model(tmp_path / "model.json")
    assert np.array_equal(loaded.predict_proba(NEW), model.predict_proba(NEW))
    assert loaded.predict(NEW).tolist() == model.predict(NEW).tolist()
    assert loaded.get_params() == model.get_params()
    for plot in ("plot_weights", "plot_path", "plot_tuning"):
        assert getattr(loaded, plot)().to_json() == getattr(model, plot)().to_json()
    assert b"p0-" not in (tmp_path / "model.json").read_bytes()


def test_the_command_line_and_python_fit_and_read_each_others_files(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.assign(relapse=Y).to_csv("old.csv", index=False)
    NEW.to_csv("new.csv", index=False)
    fitted.save("python.json")
    main(["predict", "python.json", "new.csv", "--out", "scores.csv"])
    main(
        ["fit", "old.csv", "--label", "relapse", "--task", "site", "--p", "1", "--sharing", "0.7", "--out", "cli.json"]
    )
    scores, from_cli = pd.read_csv("scores.csv"), fmlada.load_model("cli.json")
    assert scores.probability.to_numpy() == pytest.approx(fitted.predict_proba(NEW)[:, 1])
    assert scores.predicted.tolist() == from_cli.set_params(threshold="balanced").predict(NEW).tolist()
    assert from_cli.predict_proba(NEW) == pytest.approx(fitted.predict_proba(NEW))
    assert export.predict(fitted, NEW).scores.score.to_numpy() == pytest.approx(scores.score)


def test_scores_that_are_no_log_odds_get_no_probability(tmp_path):
    model = FMLADA(**COLUMNS).fit(FRAME, Y)
    export.save(model, tmp_path / "model.json")
    scores = export.predict(export.load(tmp_path / "model.json"), NEW, threshold="likely").scores
    assert "probability" not in scores
    assert scores.predicted.tolist() == model.predict(NEW).tolist()
    assert type(fmlada.load_model(tmp_path / "model.json")) is FMLADA


def test_a_regressor_opens_as_one(tmp_path):
    model = FMLADARegressorCV(**QUICK).fit(FRAME.drop(columns="age"), FRAME.age + 5 * (FRAME.smoker == "never"))
    model.save(tmp_path / "model.json")
    assert fmlada.load_model(tmp_path / "model.json").predict(NEW) == pytest.approx(model.predict(NEW))


def test_scikit_learns_tools_work_with_no_routing(fitted):
    model, folds, filters = FMLADA(**COLUMNS), KFold(3, shuffle=True, random_state=0), list(warnings.filters)
    scores = cross_val_predict(model, FRAME, Y, cv=folds, method="decision_function")
    expected = [roc_auc_score(Y[test], scores[test]) for _, test in folds.split(FRAME)]
    assert cross_val_score(model, FRAME, Y, cv=folds, scoring="roc_auc") == pytest.approx(expected)
    search = GridSearchCV(model, {"lam_ratio": [1.0, 0.1]}, cv=folds).fit(FRAME, Y)
    assert search.predict(NEW).tolist() == model.fit(FRAME, Y).predict(NEW).tolist()
    importance = permutation_importance(fitted, NEW, patients(1)[1], n_repeats=2, random_state=0).importances_mean
    assert set(NEW.columns[np.argsort(-importance)[:2]]) == {"age", "smoker"}
    with pytest.raises(ValueError, match="task_column"):
        model.predict(NEW.drop(columns="site"))
    assert warnings.filters == filters


def test_repeated_people_and_impossible_values_are_not_passed_in_silence(fitted):
    rng = np.random.default_rng(0)
    visits, y = np.repeat(rng.normal(size=(60, 12)), 5, axis=0) + rng.normal(0, 0.1, (300, 12)), np.arange(300) // 5 % 2
    with pytest.warns(DataWarning, match="near-duplicates"):
        FMLADA().fit(visits, y)
    with warnings.catch_warnings(action="error"):
        FMLADA().fit(visits, y, subject=np.arange(300) // 5)
    with pytest.warns(DataWarning, match="“age” in row 3"):
        typo = FMLADA(**COLUMNS).fit(FRAME.assign(age=FRAME.age.mask(FRAME.index == 3, 1958)), Y)
    assert typo.coef_ == pytest.approx(FMLADA(**COLUMNS).fit(FRAME, Y).coef_, abs=0.03)
    with pytest.warns(DataWarning, match="outside the training range"):
        assert fitted.predict_proba(NEW[:1].assign(age=999)) == pytest.approx(
            fitted.predict_proba(NEW[:1].assign(age=np.nan))
        )
    with pytest.raises(ValueError, match="other units"):
        fitted.predict(NEW.assign(age=12 * NEW.age))


def test_compare_takes_the_positive_class_that_the_command_line_does():
    frame = pd.read_csv(HEART)
    y, options = frame.pop("Diagnosis"), {"task_column": "Hospital", "methods": ["dgsp"]}
    proposed, other = compare(frame, y, **options), compare(frame, y, positive="No disease", **options)
    assert "positive: Heart disease" in str(proposed)
    assert other.attrs["positive"] == "No disease"
    on_file = compare(load_sample("heart"), methods=["dgsp"])
    found, swapped = entry(proposed, "dgsp", "sensitivity")[0], entry(other, "dgsp", "specificity")[0]
    assert found == pytest.approx(entry(on_file, "dgsp", "sensitivity")[0], abs=0.02)
    assert swapped == pytest.approx(found, abs=0.02)


def test_a_sample_is_the_study_of_its_file():
    wine = intake.load(pd.read_csv(HOME / "sample_data" / "wine.csv"), task="Colour", outcome="Quality").study
    assert wine.subject_count == load_sample("wine").subject_count < 6000


def test_the_summary_names_the_outcome_and_keeps_names_as_text():
    model = FMLADA(**COLUMNS).fit(FRAME.rename(columns={"age": "<b>age</b>"}), Y)
    assert "“relapse” is “yes”" in model.summary()
    assert "&lt;b&gt;age" in model._repr_mimebundle_()["text/html"]


def test_the_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(HOME / "examples" / "heart.py"))
    assert "Held-out AUC within hospitals: 0." in capsys.readouterr().out
    assert (tmp_path / "path.html").exists()
