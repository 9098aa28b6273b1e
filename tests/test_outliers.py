import numpy as np
import pytest

from fmlada.data.outliers import find_strays, plausible_range, range_from_moments, shifted_columns

ROWS = 240
TASK = np.arange(ROWS) % 3


def honest(seed):
    random = np.random.default_rng(seed)
    columns = {
        "age": random.normal(60, 12, ROWS).round(),
        "height": random.normal(170, 9, ROWS),
        "crp": random.lognormal(1.5, 1, ROWS),
        "sex": random.integers(0, 2, ROWS),
        "rare flag": np.arange(ROWS) == 7,
        "admissions": random.negative_binomial(0.4, 0.3, ROWS),
        "pack years": random.lognormal(2.5, 0.8, ROWS) * (random.random(ROWS) < 0.2),
    }
    X = np.column_stack(list(columns.values())).astype(float)
    return np.where(random.random(X.shape) < 0.05, np.nan, X)


def moments(X):
    return np.tile(np.nanmean(X, axis=0), (3, 1)), np.tile(np.nanstd(X, axis=0) + 1e-9, (3, 1))


def test_skewed_values_flags_and_counts_are_left_alone():
    assert sum(find_strays(honest(seed), TASK).sum() for seed in range(50)) == 0


@pytest.mark.parametrize(
    ("column", "values"),
    [(0, [1954]), (0, [1954, 1961, 1948, 19570, -999]), (0, [999] * 12), (1, [1.75, 1.62]), (2, [9999]), (3, [99])],
)
def test_exactly_the_strays_are_found(column, values):
    for seed in range(10):
        X = honest(seed)
        X[: len(values), column] = values
        assert np.argwhere(find_strays(X, TASK)).tolist() == [[row, column] for row in range(len(values))]


@pytest.mark.parametrize("factor", [88.4, 1 / 88.4])
def test_a_small_site_in_other_units_is_judged_by_itself(factor):
    X, task = honest(0)[:, :1], (np.arange(ROWS) < 22).astype(int)
    X[task == 1] *= factor
    assert not find_strays(X, task).any()
    X[0] = 1954 * factor
    assert np.flatnonzero(find_strays(X, task)).tolist() == [0]


def test_a_range_holds_new_honest_rows_and_gives_no_value_back():
    for seed in range(10):
        X, new = honest(seed), honest(seed + 100)
        plausible = plausible_range(X, TASK, range_from_moments(*moments(X)))
        assert not plausible.excludes(X, TASK).any()
        assert plausible.excludes(new, TASK).sum() <= 1
        new[0, :2] = 999, 1.75
        assert plausible.excludes(new, TASK)[0, :2].all()
    X = honest(0)
    nudged = np.where(np.nanmax(X, axis=0) == X, X * 1.001, X)
    ranges = [plausible_range(each[:, :3], TASK, range_from_moments(*moments(X[:, :3]))) for each in (X, nudged)]
    np.testing.assert_array_equal(*ranges)


def test_moments_alone_allow_a_rare_flag_and_a_long_tail():
    plausible = range_from_moments(np.array([[0.0005, 7.4, 60]]), np.array([[0.022, 9.7, 12]]))
    rows = np.array([[1, 150, 101], [9, 9999, 999]])
    assert plausible.excludes(rows, np.zeros(2, int)).tolist() == [[False] * 3, [True] * 3]


@pytest.mark.parametrize("factor", [1, 18, 1 / 18])
def test_other_units_show_in_a_batch_even_where_each_value_is_possible(factor):
    glucose = np.random.default_rng(0).lognormal(4.7, 0.35, (ROWS, 1))
    mean, spread = moments(glucose)
    outside = range_from_moments(mean, spread).excludes(glucose * factor, TASK)
    assert shifted_columns(glucose * factor, TASK, outside, mean, spread).all() == (factor != 1)
