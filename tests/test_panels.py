"""Forced measurements, categorical ones kept whole, and panels of a limited size."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from fmlada import FMLADA, FMLADACV, intake, load_model
from fmlada.baselines.forced import ForcedAlone
from fmlada.baselines.local import Alone
from fmlada.baselines.pooled import Pooled
from fmlada.cli import main
from fmlada.export import Origin
from fmlada.fitting import Settings, fit, prepare
from fmlada.model_selection.grid import SELECTIONS, TunedFMLADA
from fmlada.model_selection.nested import nested, outer_folds
from fmlada.panel import Panel

MARKERS = [f"m{j}" for j in range(8)]


def trial(seed=0, rows=450):
    """Every marker and one level of “smoking” matter. Age and “blood” do not."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 8)), columns=MARKERS).assign(
        age=rng.normal(60, 8, rows),
        smoking=rng.choice(["current", "former", "never", "pipe"], rows, p=[0.3, 0.15, 0.45, 0.1]),
        blood=rng.choice(["A", "B", "O"], rows),
        site=rng.choice(["north", "south", "west"], rows),
    )
    odds = frame[MARKERS] @ np.linspace(1.2, 0.4, 8) + 2.5 * (frame.smoking == "current") - 1
    return frame.assign(ill=(rng.random(rows) < expit(odds)).astype(int))


def study_of(frame, **roles):
    return intake.load(frame, outcome="ill", task="site", subject=None, **roles).study


STUDY = study_of(trial())


def kept(model, study=STUDY):
    return set(np.array(study.measurements)[Panel.of(study).kept(model.G)])


def is_whole(G, study=STUDY):
    return np.array_equal(G.any(axis=1), Panel.of(study).kept(G)[study.measurement_of])


def test_the_reference_level_is_the_commonest_unless_one_is_named():
    assert [name for name in STUDY.features if "smoking" in name] == [
        f"smoking = {level}" for level in ("current", "former", "pipe")
    ]
    named = study_of(trial(), reference={"Smoking": "FORMER"})
    assert "smoking = never" in named.features
    assert "smoking = former" not in named.features
    for reference, message in [({"smoking": "cigar"}, "must be one of"), ({"age": "60"}, "no reference level")]:
        with pytest.raises(intake.IntakeError, match=message):
            study_of(trial(), reference=reference)


@pytest.mark.parametrize("loss", ["square", "logistic"])
@pytest.mark.parametrize("seed", range(6))
def test_a_fit_at_any_setting_keeps_a_categorical_whole(seed, loss):
    rng = np.random.default_rng(seed)
    settings = Settings(rng.uniform(0.3, 1), rng.uniform(0.05, 0.5), rng.choice([0, 0.9]), loss=loss)
    solution = fit(prepare(STUDY, "scale"), settings, trace=True)
    assert solution.G[STUDY.features.index("smoking = pipe")].any()
    assert is_whole(solution.G)
    np.testing.assert_array_equal(solution.iterate(solution.iterations), solution.G)


def test_forced_weights_are_those_of_least_squares_when_all_else_is_dropped():
    one = STUDY.only([0])
    prepared = replace(prepare(one, "scale"), panel=Panel.of(one, ["m0", "smoking"]))
    G = fit(prepared, Settings(lam_ratio=1.0)).G[:, 0]
    rows = np.flatnonzero(G)
    assert len(rows) == 4
    np.testing.assert_allclose(G[rows], np.linalg.lstsq(prepared.Xs[0][:, rows], one.y)[0], atol=0.01)


@pytest.mark.parametrize("select", SELECTIONS)
@pytest.mark.parametrize("most", [None, 2, 4])
def test_every_selection_obeys_the_panel(select, most):
    model = TunedFMLADA(select, force=("age", "blood"), max_features=most).fit(STUDY)
    assert kept(model) >= {"age", "blood"}
    assert most is None or len(kept(model)) == most
    assert is_whole(model.G)


def test_the_references_obey_it_too():
    family = TunedFMLADA(force=("age",), max_features=3)
    pooled = Pooled(family).fit(STUDY)
    assert np.linalg.matrix_rank(pooled.G) == 1
    for model in [pooled, *Alone(family).fit(STUDY).models]:
        assert "age" in kept(model)
        assert len(kept(model)) == 3


def test_a_panel_takes_no_second_copy_of_a_marker():
    frame = trial()
    frame["twin"] = frame.m0 + np.random.default_rng(1).normal(0, 0.2, len(frame))
    study = study_of(frame)
    assert len(kept(TunedFMLADA(max_features=3).fit(study), study) & {"m0", "twin"}) == 1
    assert "m0" not in kept(TunedFMLADA(force=("twin",), max_features=3).fit(study), study)


def test_a_small_panel_is_calibrated_as_itself_and_not_as_the_blend():
    model, new = TunedFMLADA(max_features=1).fit(study_of(trial(1, 3000))), study_of(trial(2, 6000))
    slope = LogisticRegression(C=1e6).fit(model.scores(new.X, new.task)[:, None], new.y).coef_[0, 0]
    assert 0.8 < slope < 1.25


def test_the_nested_evaluation_records_each_fold_s_panel():
    family, fold = TunedFMLADA(force=("age",), max_features=3), outer_folds(STUDY, 3)
    held_out = nested(STUDY, family, fold=fold)
    assert held_out.kept.sum(axis=1).tolist() == [3, 3, 3]
    assert held_out.kept[:, STUDY.measurements.index("age")].all()
    assert kept(family.fit(STUDY.take(fold != 1))) == set(np.array(STUDY.measurements)[held_out.kept[1]])


def test_the_forced_alone_see_no_other_column():
    method, other = ForcedAlone(TunedFMLADA(force=("m0", "smoking"))), STUDY.X.copy()
    other[:, 1:8] = np.random.default_rng(0).normal(size=(len(other), 7))
    scores = method.fit(STUDY).scores(STUDY.X, STUDY.task)
    np.testing.assert_allclose(method.fit(replace(STUDY, X=other)).scores(other, STUDY.task), scores)
    assert STUDY.score_per_task(scores).min() > 0.65


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"force": ("weight",)}, "“weight” cannot be forced"),
        ({"force": ("age", "m0"), "max_features": 1}, "counts the 2 forced"),
        ({"max_features": 0}, "whole number from 1"),
        ({"max_features": 2.5}, "whole number from 1"),
        ({"max_features": 2, "align": "coral"}, "mixes every measurement"),
    ],
)
def test_an_impossible_panel_is_refused(asked, message):
    with pytest.raises(ValueError, match=message):
        TunedFMLADA(**asked).fit(STUDY)


def test_python_and_the_command_line_save_the_same_panel(tmp_path):
    frame, path, out = trial(), tmp_path / "trial.csv", tmp_path / "model.json"
    frame.to_csv(path, index=False)
    options = ["--force", "age", "--force", "smoking", "--max-features", "4", "--reference", "smoking", "pipe"]
    main(["fit", str(path), "--label", "ill", "--task", "site", *options, "--out", str(out)])
    ill, loaded = frame.pop("ill"), load_model(out)
    asked = {"force": ["age", "smoking"], "max_features": 4}
    fitted = FMLADACV(task_column="site", reference={"smoking": "pipe"}, **asked).fit(frame, ill)
    assert loaded.get_params().items() >= asked.items()
    assert loaded.kept_ == fitted.kept_
    only_the_panel = frame[[*loaded.kept_, "site"]]
    np.testing.assert_allclose(loaded.predict_proba(only_the_panel), fitted.predict_proba(frame), atol=1e-6)


def test_the_command_that_reproduces_a_report_names_the_panel():
    loaded = intake.load(trial(), outcome="ill", task="site", reference={"blood": "O"})
    command = Origin.of_intake(loaded).command(["fmlada"], "balanced", TunedFMLADA(force=("age", "m0"), max_features=3))
    assert all(words in command for words in ("--force age", "--force m0", "--max-features 3", "--reference blood O"))


def test_a_fixed_fit_obeys_the_panel_and_frames_a_categorical_s_rows():
    frame = trial().assign(blood=lambda rows: pd.Categorical(rows.blood, ["B", "O", "A"], ordered=True))
    ill = frame.pop("ill")
    model = FMLADA(task_column="site", force="blood", max_features=3).fit(frame, ill)
    assert len(model.kept_) == 3
    assert list(model.features_[model.coef_.any(axis=0)][-2:]) == ["blood = A", "blood = O"]
    frames = [(shape.y0, shape.y1) for shape in model.plot_weights().layout.shapes[1:]]
    assert frames == [(8.5, 11.5), (11.5, 13.5)]
