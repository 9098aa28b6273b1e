from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import objective, random_tasks, skglm_solution
from sklearn.linear_model import MultiTaskLasso

from fmlada import solve_path
from fmlada.datafits.quadratic import make_quadratic
from fmlada.datafits.square import SquareLoss
from fmlada.penalties.l2p import L2p, l2p_lam_max
from fmlada.solvers import solve
from fmlada.solvers.base import Problem
from fmlada.solvers.bcd import screening
from fmlada.solvers.bcd.path import run_from


@pytest.mark.parametrize(("sizes", "features"), [((60, 6, 200), 12), ((20, 30), 120)])
def test_the_path_agrees_with_skglm(sizes, features):
    Xs, ys = random_tasks(0, sizes, features, correlation=0.6)
    lams = np.geomspace(0.5, 0.005, 30)
    path = solve_path(Xs, ys, p=1.0, lams=lams)
    assert path.shape == (30, features, len(sizes))
    for G, lam in zip(path[::7], lams[::7], strict=True):
        expected = objective(Xs, ys, skglm_solution(Xs, ys, lam), 1, lam)
        assert objective(Xs, ys, G, 1, lam) == pytest.approx(expected, rel=1e-6)


def test_with_one_shared_x_it_is_the_multi_task_lasso():
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(50, 9)), rng.normal(size=(50, 3))
    peer = MultiTaskLasso(alpha=3 * 0.07, fit_intercept=False, tol=1e-12).fit(X, Y)
    assert solve_path([X] * 3, list(Y.T), lams=[0.07])[0] == pytest.approx(peer.coef_.T, abs=1e-4)


@pytest.mark.parametrize("p", [0.3, 0.6, 1.0])
def test_each_point_is_the_fit_made_alone_whatever_the_order(p):
    Xs, ys = random_tasks(1, features=12, correlation=0.5)
    lams = np.random.default_rng(0).permutation([*np.geomspace(0.4, 0.002, 20), 0.002, 50.0])
    for G, lam in zip(solve_path(Xs, ys, p=p, lams=lams), lams, strict=True):
        assert pytest.approx(solve(Problem(SquareLoss(make_quadratic(Xs, ys)), L2p(p, lam, 0.0))).G, abs=1e-3) == G


def test_small_integers_do_not_overflow():
    X = np.random.default_rng(0).integers(0, 255, (30, 3)).astype(np.uint8)
    found, expected = (solve_path([rows], [rows[:, 0]], lams=[1.0]) for rows in (X, X.astype(float)))
    assert np.array_equal(found, expected)


def test_huge_units_only_rescale_the_answer():
    Xs, ys = random_tasks(2)
    huge = solve_path([X * 1e6 for X in Xs], ys, p=0.5, lams=[0.02 * 1e3])
    assert huge * 1e6 == pytest.approx(solve_path(Xs, ys, p=0.5, lams=[0.02]), abs=1e-4)


@pytest.mark.parametrize("p", [0.5, 1.0])
def test_labels_of_zero_give_weights_of_zero(p):
    assert not solve_path([np.eye(3)], [np.zeros(3)], p=p, lams=[0.1]).any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"p": 0}, "p must"),
        ({"sharing": 1}, "sharing must"),
        ({"lams": [0.1, 0.0]}, "lams must"),
        ({"lams": [np.nan]}, "lams must"),
        ({"lams": 0.1}, "lams must"),
        ({"lams": []}, "lams must"),
        ({"ys": []}, "one array per task"),
        ({"ys": [np.ones(2)]}, r"Xs\[0\]"),
        ({"Xs": [np.full((3, 2), np.nan)]}, "finite"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        solve_path(**{"Xs": [np.eye(3)], "ys": [np.ones(3)], "lams": [0.1], **change})


@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([1.0, 0.5]), st.sampled_from([0.0, 0.9]))
def test_a_shortlist_gives_the_answer_of_sweeping_every_row(seed, p, sharing):
    Xs, ys = random_tasks(seed, (12, 20, 5), 700, 0.5)
    problem = make_quadratic(Xs, ys)
    lams = l2p_lam_max(problem, p, sharing) * np.array([1.0, 0.8, 0.7, 0.6, 0.5, 0.2, 0.02])
    assert screening.is_very_wide(problem)
    path = solve_path(Xs, ys, p, lams=lams, sharing=sharing)
    with patch.object(screening, "WIDE", np.inf):
        for G, plain, lam in zip(path, solve_path(Xs, ys, p, lams=lams, sharing=sharing), lams, strict=True):
            reached, swept = objective(Xs, ys, G, p, lam, sharing), G.copy()
            run_from(problem, L2p(p, lam, sharing), swept, False, 1e-11, 1000, False)
            assert reached == pytest.approx(objective(Xs, ys, swept, p, lam, sharing), rel=1e-6)
            # Below p = 1 the search may end in another minimum.
            assert reached == pytest.approx(objective(Xs, ys, plain, p, lam, sharing), rel=1e-6 if p == 1 else 0.1)
