"""The quick looks that spare a long table the full searches must miss nothing that those would find."""

import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance

from fmlada import FMLADA, intake
from fmlada.data.duplicates import may_have_duplicates
from fmlada.data.outliers import find_strays
from fmlada.estimators.inputs import DataWarning


@pytest.mark.parametrize("seed", range(8))
def test_one_stray_is_found_in_a_long_table_however_seldom_its_column_is_measured(seed):
    rng = np.random.default_rng(seed)
    X, task = np.exp(rng.normal(4, 0.2, (20_000, 3))), rng.integers(3, size=20_000)
    X[rng.random(X.shape) < [0, 0.9, 0.998]] = np.nan
    rows = rng.integers(len(X), size=3)
    X[rows, [0, 1, 2]] = rng.choice([-9999, 1950], 3)
    assert set(zip(*np.nonzero(find_strays(X, task)), strict=True)) == set(zip(rows, range(3), strict=True))


@pytest.mark.parametrize("seed", range(8))
def test_repeated_visits_pass_the_quick_look(seed):
    rng = np.random.default_rng(seed)
    people = rng.normal(size=(rng.integers(100, 1000), rng.integers(8, 80)))
    visits = rng.permutation(np.repeat(people, rng.integers(2, 6), axis=0))
    assert may_have_duplicates(np.exp(visits + rng.normal(0, 0.15, visits.shape)))


@pytest.mark.parametrize(
    "spelling", ["V{visit}_P{person}_L{lab}", "v{visit}p{person:03}l{lab}", "{visit}-{person}-{lab}"]
)
def test_a_person_s_id_is_found_in_the_middle_of_a_sample_s(spelling):
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(60), 3)
    frame = pd.DataFrame(rng.normal(size=(60, 8))[person] + rng.normal(0, 0.7, (180, 8))).add_prefix("m")
    names = [spelling.format(visit=row % 3, person=who, lab=rng.integers(4)) for row, who in enumerate(person)]
    frame = frame.assign(sample=names, ill=person % 2)
    np.testing.assert_array_equal(intake.load(frame, outcome="ill").study.subject, person)


def test_the_training_rows_may_be_scored_in_any_order_but_the_same_people_s_next_visits_may_not():
    rng = np.random.default_rng(0)
    first, second = (pd.DataFrame(rng.normal(size=(60, 3)), columns=list("abc")).assign(id=range(60)) for _ in range(2))
    model = FMLADA(subject_column="id").fit(first, first.a > 0)
    assert permutation_importance(model, first, first.a > 0, n_repeats=1).importances_mean.argmax() == 0
    with pytest.raises(ValueError, match="60 of these subjects"):
        model.score(second, first.a > 0)


@pytest.mark.parametrize("standardised", [False, True])
def test_a_rare_flag_whose_gaps_were_filled_with_its_mean_has_no_strays(standardised):
    flag = np.repeat([0.0, 1.0, 0.1], [270, 30, 200])
    X = ((flag - flag.mean()) / flag.std() if standardised else flag)[:, None]
    assert not find_strays(X, np.zeros(len(X), dtype=int)).any()


def test_copies_of_a_row_are_one_person_as_they_are_in_a_file():
    X = np.tile(np.random.default_rng(0).normal(size=(150, 6)), (2, 1))
    with pytest.warns(DataWarning, match="duplicates"):
        assert "150 subjects" in FMLADA().fit(X, X[:, 0] > 0).summary()
