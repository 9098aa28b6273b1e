"""Copies and near-copies of rows are found, and tables of different people are left alone."""

import numpy as np
import pytest

from fmlada.data.duplicates import duplicate_groups, find_duplicates, likeness, ranks


def same_groups(found, truth):
    return len(set(found)) == len(set(truth)) == len(set(zip(found, truth, strict=True)))


def visits(rng, people=60, each=5, features=30, noise=0.2):
    person = rng.permutation(np.repeat(np.arange(people), each))
    return rng.normal(size=(people, features))[person] + noise * rng.normal(size=(len(person), features)), person


@pytest.mark.parametrize("each", [2, 5, 20])
def test_similar_visits_are_grouped_whatever_their_units(each):
    X, person = visits(np.random.default_rng(each), each=each, noise=0.15)
    found = find_duplicates(np.exp(X) * np.logspace(-5, 5, 30))
    assert (same_groups(found.groups, person), found.unresolved) == (True, False)


def test_exact_copies_are_grouped_even_with_gaps_and_in_other_tasks():
    rng = np.random.default_rng(0)
    X, record = rng.normal(size=(200, 6)).round(2), np.append(np.arange(200), np.arange(40))
    X[rng.random(X.shape) < 0.05] = np.nan
    assert same_groups(duplicate_groups(X[record], task=np.arange(240) // 200), record)


def test_a_long_table_is_grouped_without_comparing_every_pair():
    X, person = visits(np.random.default_rng(0), people=1500, each=3, noise=0.03)
    assert abs(len(set(duplicate_groups(X))) - len(set(person))) <= 15


def test_repeats_that_are_too_loose_to_group_are_reported():
    assert find_duplicates(visits(np.random.default_rng(0), each=2, noise=0.6)[0]).unresolved


STRANGERS = {
    "few discrete": lambda rng, n: np.c_[rng.integers(40, 90, n), rng.integers(0, 2, (n, 3))],
    "flags and a measure": lambda rng, n: np.c_[rng.integers(0, 2, (n, 6)), rng.normal(size=n)],
    "rare flags": lambda rng, n: rng.random((n, 30)) < 0.05,
    "correlated": lambda rng, n: (rng.normal(size=(n, 1)) + 0.02 * rng.normal(size=(n, 10))).round(1),
    "one in several units": lambda rng, n: rng.normal(size=(n, 1)).round(2) * np.arange(1, 9),
    "many without symptoms": lambda rng, n: rng.lognormal(size=(n, 10)) * (rng.random((n, 1)) < 0.6),
    "mostly gaps": lambda rng, n: np.where(rng.random((n, 4)) < 0.5, np.nan, rng.normal(size=(n, 4)).round(1)),
    "a few subtypes": lambda rng, n: 3 * rng.normal(size=(3, 30))[rng.integers(0, 3, n)] + rng.normal(size=(n, 30)),
}


@pytest.mark.parametrize("kind", STRANGERS)
@pytest.mark.parametrize("rows", [80, 600])
def test_different_people_stay_apart(kind, rows):
    found = find_duplicates(STRANGERS[kind](np.random.default_rng(rows), rows))
    assert (found.groups.tolist(), found.unresolved) == (list(range(rows)), False)


def test_likeness_is_high_for_people_and_not_for_a_measurement():
    rng = np.random.default_rng(0)
    X, person = visits(rng, noise=1.0)
    assert likeness(ranks(X), person).strength == pytest.approx(0.5, abs=0.08)
    age = rng.integers(30, 90, 300)
    assert abs(likeness(ranks(age[:, None] + rng.normal(0, 5, (300, 10))), age).z) < 3
