import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import objective, random_tasks, svd_rotation

from fmlada.maths.objective import evaluate
from fmlada.maths.penalty import Penalty
from fmlada.maths.problem import make_problem, pulls_of
from fmlada.maths.rotation import turn_rows, turned_problem

seeds = st.integers(0, 10**6)


def tall_and_wide_tasks(seed):
    Xs, ys = random_tasks(seed, sizes=(4, 6, 20), features=6)
    return Xs, ys, np.random.default_rng(seed).normal(size=(6, 3))


@given(seeds, st.sampled_from([0.01, 0.5, 0.9, 1.0]))
def test_the_closed_form_turns_labels_as_the_svd_does(seed, rotation):
    Xs, ys, G = tall_and_wide_tasks(seed)
    turned = turned_problem(make_problem(Xs, ys), G, rotation)
    expected = [X.T @ svd_rotation(y, X @ g, rotation).T @ y / 30 for X, y, g in zip(Xs, ys, G.T, strict=True)]
    assert pytest.approx(np.array(expected)) == pulls_of(turned, turned.target).T


@given(seeds, st.sampled_from([0.01, 0.5, 0.9]))
def test_the_picture_is_q_times_x(seed, rotation):
    (*_, X), (*_, y), G = tall_and_wide_tasks(seed)
    scores = X @ G[:, 0]
    assert turn_rows(X, y, scores, rotation) == pytest.approx(svd_rotation(y, scores, rotation) @ X)


@given(seeds, st.floats(0.05, 1), st.floats(0, 0.99), st.sampled_from([0.0, 0.01, 0.5, 1.0]))
def test_the_evaluator_gives_the_written_objective(seed, p, sharing, rotation):
    Xs, ys, G = tall_and_wide_tasks(seed)
    found = sum(evaluate(make_problem(Xs, ys), Penalty(p, 0.1, sharing), G, rotation))
    assert found == pytest.approx(objective(Xs, ys, G, p, 0.1, sharing, rotation))


def test_zero_scores_turn_nothing():
    Xs, ys, G = tall_and_wide_tasks(0)
    problem = make_problem(Xs, ys)
    assert np.array_equal(turned_problem(problem, 0 * G, 1.0).target, problem.target)
    assert np.array_equal(turn_rows(Xs[0], ys[0], np.zeros(4), 1.0), Xs[0])
