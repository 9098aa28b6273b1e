import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import objective, random_tasks, svd_rotation

from fmlada.datafits.quadratic import make_quadratic, neg_gradient
from fmlada.datafits.rotation import RotatedLoss, rotate_rows, rotated_quadratic
from fmlada.penalties.l2p import L2p
from fmlada.solvers.base import Problem

seeds = st.integers(0, 10**6)


def tall_and_wide_tasks(seed):
    Xs, ys = random_tasks(seed, sizes=(4, 6, 20), features=6)
    return Xs, ys, np.random.default_rng(seed).normal(size=(6, 3))


@given(seeds, st.sampled_from([0.01, 0.5, 0.9, 1.0]))
def test_the_closed_form_turns_labels_as_the_svd_does(seed, rotation):
    Xs, ys, G = tall_and_wide_tasks(seed)
    turned = rotated_quadratic(make_quadratic(Xs, ys), G, rotation)
    expected = [X.T @ svd_rotation(y, X @ g, rotation).T @ y / 30 for X, y, g in zip(Xs, ys, G.T, strict=True)]
    assert pytest.approx(np.array(expected)) == neg_gradient(turned, turned.target).T


@given(seeds, st.sampled_from([0.01, 0.5, 0.9]))
def test_the_picture_is_q_times_x(seed, rotation):
    (*_, X), (*_, y), G = tall_and_wide_tasks(seed)
    scores = X @ G[:, 0]
    assert rotate_rows(X, y, scores, rotation) == pytest.approx(svd_rotation(y, scores, rotation) @ X)


@given(seeds, st.floats(0.05, 1), st.floats(0, 0.99), st.sampled_from([0.0, 0.01, 0.5, 1.0]))
def test_the_evaluator_gives_the_written_objective(seed, p, sharing, rotation):
    Xs, ys, G = tall_and_wide_tasks(seed)
    found = sum(Problem(RotatedLoss(make_quadratic(Xs, ys), rotation), L2p(p, 0.1, sharing)).evaluate(G))
    assert found == pytest.approx(objective(Xs, ys, G, p, 0.1, sharing, rotation))


def test_zero_scores_turn_nothing():
    Xs, ys, G = tall_and_wide_tasks(0)
    problem = make_quadratic(Xs, ys)
    assert np.array_equal(rotated_quadratic(problem, 0 * G, 1.0).target, problem.target)
    assert np.array_equal(rotate_rows(Xs[0], ys[0], np.zeros(4), 1.0), Xs[0])
