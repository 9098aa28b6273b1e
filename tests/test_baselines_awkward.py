"""What every comparison method owes the tuner, whatever the data."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fmlada.baselines import cocoa, dgsp, dnsp, dsml, fedavg, m3t, method_named, methods_for, mocha
from fmlada.data.study import Study
from fmlada.fitting import prepare
from fmlada.outcomes import Binary

pytestmark = pytest.mark.filterwarnings("error")

METHODS = {
    "fedavg": (fedavg.candidates, 25),
    "m3t": (m3t.candidates, 40),
    "dsml": (dsml.candidates, 40),
    "dgsp": (dgsp.candidates, 36),
    "dnsp": (dnsp.candidates, 36),
    "mocha": (mocha.candidates, 16),
    "cocoa": (cocoa.candidates, 16),
}
each_method = pytest.mark.parametrize("name", METHODS)


def draw(sizes, features=6, noise=1.0, seed=0):
    """The label follows the first feature in every task."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(sum(sizes), features))
    y = np.where(X[:, 0] + noise * rng.normal(size=len(X)) > 0, 1.0, -1.0)
    task = np.repeat(np.arange(len(sizes)), sizes)
    names = tuple(map(str, range(features))), tuple(map(str, range(len(sizes))))
    return Study(X, y, task, np.arange(len(y)), *names, Binary())


def with_one_class(study, rows):
    study.y[rows] = 1.0
    return study


def with_zero_and_duplicate_columns(study):
    study.X[:, -1] = 0.0
    study.X[:, len(study.features) // 2] = study.X[:, 0]
    return study


def with_no_variation(study):
    study.X[:] = 1.0
    return study


AWKWARD = {
    "tiny tasks": draw([0, 1, 3, 40]),
    "only tiny tasks": draw([1, 0, 3]),
    "a one-class task": with_one_class(draw([20, 40]), slice(20)),
    "one class in all": with_one_class(draw([20, 40]), slice(None)),
    "zero and duplicate columns": with_zero_and_duplicate_columns(draw([40, 50])),
    "constant features": with_no_variation(draw([20, 20])),
    "separable": draw([40, 50], noise=0.0),
    "wide": draw([30, 30, 30], features=400),
    "one feature": draw([30, 30], features=1),
    "one task": draw([50]),
    "29 tasks": draw([12] * 29),
}


def checked_cells(name, study, align="scale"):
    candidates, count = METHODS[name]
    cells = candidates(prepare(study, align))
    assert cells.shape == (count, len(study.features), len(study.tasks))
    assert np.isfinite(cells).all()
    return cells


@each_method
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_gives_finite_weights(name, case):
    checked_cells(name, AWKWARD[case])


@each_method
def test_every_cell_finds_a_strong_feature(name):
    cells = checked_cells(name, draw([150, 100, 200], noise=0.5))
    assert (cells.argmax(axis=1) == 0).all()


@each_method
def test_a_second_call_gives_the_same_weights_and_leaves_the_rows_alone(name):
    candidates, _ = METHODS[name]
    prepared, untouched = (prepare(draw([30, 20]), "scale") for _ in range(2))
    np.testing.assert_array_equal(candidates(prepared), candidates(prepared))
    for used, fresh in zip(prepared.Xs + prepared.ys, untouched.Xs + untouched.ys, strict=True):
        np.testing.assert_array_equal(used, fresh)


@each_method
@settings(max_examples=12)
@given(
    sizes=st.lists(st.integers(0, 25), min_size=1, max_size=4).filter(any),
    features=st.integers(3, 12),
    noise=st.sampled_from([0.0, 1.0]),
    align=st.sampled_from(["none", "scale"]),
    seed=st.integers(0, 1000),
)
def test_swapping_the_classes_negates_the_weights(name, sizes, features, noise, align, seed):
    study = with_zero_and_duplicate_columns(draw(sizes, features, noise, seed))
    cells = checked_cells(name, study, align)
    study.y[:] *= -1
    np.testing.assert_allclose(checked_cells(name, study, align), -cells, atol=1e-2 * np.abs(cells).max())
    np.testing.assert_allclose(cells[:, -1], 0.0, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "study", "limit"),
    [("dsml", draw([5], features=2001), "2,000 features"), ("mocha", draw([2] * 1001), "1,000 tasks")],
)
def test_a_study_past_a_methods_limit_is_refused_and_by_default_goes_without_it(name, study, limit):
    with pytest.raises(ValueError, match=f"at most {limit}"):
        METHODS[name][0](prepare(study, "scale"))
    with pytest.raises(ValueError, match=f"at most {limit}"):
        methods_for(study, [name])
    assert name not in methods_for(study)


@pytest.mark.parametrize("name", ["fmlada", "local", "pooled", "lasso", "mixed"])
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_gets_finite_scores_from_our_family_and_the_linear_rivals(name, case):
    study = AWKWARD[case]
    assert np.isfinite(method_named(name).fit(study).scores(study.X, study.task)).all()
