import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict

from fmlada.data.simulations import simulate, simulate_eye_tracking, simulate_stages


def assert_least_squares_finds(truth, X, y):
    """An F-test: fitting every weight freely gains no more than chance over following `truth`."""
    rows, features = X.shape
    along_truth = np.corrcoef(X @ truth, y)[0, 1]
    free = LinearRegression().fit(X, y).score(X, y)
    gain = (free - along_truth**2) / (features - 1) / ((1 - free) / (rows - features - 1))
    assert along_truth > 0
    assert stats.f.sf(gain, features - 1, rows - features - 1) > 0.001


@pytest.mark.parametrize(
    ("simulation", "people", "rows_each", "features", "relevant"),
    [
        (simulate_stages, [82, 272, 187, 160, 211], 1, 116, 10),
        (simulate_eye_tracking, [8, 8, 8, 24], 36, 5, 3),
    ],
)
def test_shapes_follow_the_paper(simulation, people, rows_each, features, relevant):
    study = simulation()
    assert [len(set(study.subject[study.stages.of_row == s])) for s in range(len(people))] == people
    assert np.bincount(study.task).tolist() == [(n + people[-1]) * rows_each for n in people[:-1]]
    assert study.truth.shape == (features, len(people) - 1)
    assert study.truth.any(axis=1).sum() == relevant


@pytest.mark.parametrize(
    ("simulation", "seeds", "step", "aucs"),
    [
        (simulate_stages, 100, 1, [0.65, 0.75, 0.85, 0.93]),
        (simulate_eye_tracking, 500, 36, [0.75, 0.85, 0.93]),
    ],
)
def test_truth_is_the_best_rule_for_each_stage(simulation, seeds, step, aucs):
    studies = [simulation(seed).take(slice(None, None, step)) for seed in range(seeds)]
    for task, auc in enumerate(aucs):
        X = np.vstack([study.X[study.task == task] for study in studies])
        y = np.concatenate([study.y[study.task == task] for study in studies])
        truth = studies[0].truth[:, task]
        assert roc_auc_score(y, X @ truth) == pytest.approx(auc, abs=0.015)
        assert_least_squares_finds(truth, X, y)


def test_splitting_by_row_flatters_shuffled_eye_tracking():
    study = simulate_eye_tracking()
    study = study.take(study.task == 0)
    person = np.unique(study.subject, return_inverse=True)[1]
    rng = np.random.default_rng(0)
    by_row, by_person = [], []
    for _ in range(20):
        y = rng.permutation([1] * 8 + [-1] * 24)[person]
        row_folds = KFold(4, shuffle=True, random_state=0).split(y)
        for aucs, folds in [(by_row, row_folds), (by_person, GroupKFold(4).split(y, groups=person))]:
            aucs.append(roc_auc_score(y, cross_val_predict(LinearRegression(), study.X, y, cv=folds)))
    assert np.mean(by_row) > 0.68
    assert np.mean(by_person) < 0.55


@pytest.mark.parametrize("shift", [0, 1.5])
def test_truth_is_the_best_rule_at_each_site(shift):
    study = simulate(tasks=3, rows=50_000, features=10, shift=shift, correlation=0.7, similarity=0.3)
    for task, rows in enumerate(study.task_rows()):
        assert_least_squares_finds(study.truth[:, task], study.X[rows], study.y[rows])


@pytest.mark.parametrize("similarity", [0, 0.5, 1])
def test_similarity_is_the_correlation_of_weights(similarity):
    truth = simulate(tasks=2, rows=3, features=5000, relevant=5000, similarity=similarity, shift=0).truth
    assert np.corrcoef(truth.T)[0, 1] == pytest.approx(similarity, abs=0.04)


@pytest.mark.parametrize("statistic", [lambda X: X.mean(0), lambda X: X.std(0), lambda X: np.corrcoef(X.T)])
def test_only_shift_makes_sites_differ(statistic):
    def gap(shift):
        first, second = np.split(simulate(tasks=2, rows=20_000, features=8, shift=shift).X, 2)
        return np.abs(statistic(first) - statistic(second)).max()

    assert gap(0) < 0.05
    assert gap(1) > 0.3


@pytest.mark.parametrize("dial", ["noise", "similarity", "shift", "correlation"])
def test_a_small_turn_of_a_dial_is_a_small_change(dial):
    before, after = simulate(**{dial: 0.0}), simulate(**{dial: 1e-6})
    np.testing.assert_allclose(before.X, after.X, atol=0.01)
    np.testing.assert_allclose(before.truth, after.truth, atol=0.01)
    assert np.mean(before.y == after.y) > 0.98


def test_noise_blurs_labels_and_shift_leaves_them():
    assert 0.6 < np.mean(simulate(noise=0).y == simulate(noise=1).y) < 0.9
    assert np.array_equal(simulate(shift=0).y, simulate(shift=3).y)


@settings(derandomize=True, deadline=None)
@given(
    tasks=st.integers(1, 6),
    rows=st.integers(3, 40),
    features=st.integers(2, 40),
    similarity=st.floats(0, 1),
    shift=st.floats(0, 10),
    seed=st.integers(0, 1000),
)
def test_without_noise_the_truth_separates_the_classes(**dials):
    study = simulate(noise=0, **dials)
    assert study.truth.any(axis=1).sum() == min(5, dials["features"] // 2)
    for task, rows in enumerate(study.task_rows()):
        score, y = study.X[rows] @ study.truth[:, task], study.y[rows]
        assert score[y > 0].min() > score[y < 0].max()


@pytest.mark.parametrize(("tasks", "rows", "features"), [(500, 3, 2), (1, 100_000, 2), (2, 3, 20_000)])
def test_extreme_sizes(tasks, rows, features):
    assert simulate(tasks=tasks, rows=rows, features=features).X.shape == (tasks * rows, features)


@pytest.mark.parametrize("simulation", [simulate, simulate_stages, simulate_eye_tracking])
def test_the_seed_decides_the_data(simulation):
    assert np.array_equal(simulation(seed=1).X, simulation(seed=1).X)
    assert not np.array_equal(simulation(seed=1).X, simulation(seed=2).X)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("tasks", 0),
        ("rows", 2),
        ("rows", 8.5),
        ("rows", 10**9),
        ("features", 1),
        ("noise", np.nan),
        ("similarity", 1.1),
        ("shift", "far"),
        ("relevant", 31),
        ("correlation", 1),
        ("seed", -1),
    ],
)
def test_an_invalid_value_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        simulate(**{name: value})
