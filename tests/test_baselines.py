"""Each comparison method against something that shares no code with it."""

from itertools import islice, repeat

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import block_diag, sqrtm
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import Lasso, MultiTaskLasso, Ridge
from sklearn.svm import SVC

from fmlada.baselines import cocoa, dgsp, dnsp, dsml, fedavg, m3t, mocha, primal_dual, pursuit
from fmlada.baselines.squares import square_loss
from fmlada.data.study import Study
from fmlada.fitting import prepare
from fmlada.outcomes import Binary
from fmlada.penalties.l2p import l2p_lam_max
from fmlada.solvers.bcd.path import bcd_path


def prepared_from(Xs, ys):
    task = np.repeat(np.arange(len(ys)), [len(y) for y in ys])
    names = tuple(map(str, range(Xs[0].shape[1]))), tuple(map(str, range(len(ys))))
    study = Study(np.vstack(Xs), np.concatenate(ys), task, np.arange(len(task)), *names, Binary())
    return prepare(study, "none")


def related_sites(features=5, continuous=False):
    """Three sites that differ in size, prevalence and weights, with correlated features."""
    rng = np.random.default_rng(1)
    Xs = [rng.normal(size=(rows, features)) + rng.normal(size=(rows, 1)) for rows in (40, 70, 100)]
    G = (rng.normal(size=(features, 1)) + 0.5 * rng.normal(size=(features, 3))) / np.sqrt(features)
    ys = [X @ g + b + rng.normal(size=len(X)) for X, g, b in zip(Xs, G.T, (-1, 0, 1), strict=True)]
    return prepared_from(Xs, ys if continuous else [np.sign(y) for y in ys])


def tasks_of(prepared):
    return list(zip(prepared.Xs, prepared.ys, strict=True))


def assert_near(found, expected, share):
    assert np.linalg.norm(found - expected) <= share * np.linalg.norm(expected)


def last(rounds):
    *_, final = rounds
    return final


def pooled_by_scipy(prepared, ridge):
    X, y = np.vstack(prepared.Xs), np.concatenate(prepared.ys)
    design = np.hstack([X, block_diag(*(np.ones((len(y), 1)) for y in prepared.ys))])
    ridges = ridge * (np.arange(design.shape[1]) < X.shape[1])

    def objective(theta):
        margins = y * (design @ theta)
        value = np.logaddexp(0, -margins).mean() + ridges @ theta**2 / 2
        return value, ridges * theta - (y * expit(-margins)) @ design / len(y)

    fit = minimize(objective, np.zeros(len(ridges)), jac=True, method="BFGS", options={"gtol": 1e-10})
    return fit.x[: X.shape[1]]


def test_fedavg_reaches_the_pooled_model_with_one_local_step_and_drifts_with_more():
    prepared = related_sites()
    expected = pooled_by_scipy(prepared, 0.05)
    assert_near(last(fedavg.rounds(prepared, [0.05] * 500, steps=1)), expected, 1e-6)
    drifted = last(fedavg.rounds(prepared, [0.05] * 500, steps=5))
    assert 1e-3 < np.linalg.norm(drifted - expected) / np.linalg.norm(expected) < 0.3


def test_fedavg_takes_plain_gradient_steps_on_a_site_of_several_blocks():
    rng = np.random.default_rng(0)
    X, y, theta = rng.normal(size=(1300, 4)), rng.choice([-1.0, 1.0], 1300), rng.normal(size=5)
    pull = y * expit(-y * (X @ theta[:4] + theta[4])) / len(y)
    weights, intercept = fedavg.site_step(X, y, theta[:4], theta[4], 0.1, 0.5, 1)
    assert_allclose(weights, theta[:4] + 0.5 * (pull @ X - 0.1 * theta[:4]))
    assert intercept == pytest.approx(theta[4] + 4 * pull.sum())


def test_m3t_selects_as_the_multi_task_lasso_does_when_tasks_share_their_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 20))
    Y = np.sign(X[:, :4] @ rng.normal(size=(4, 3)) + rng.normal(size=(80, 3)))
    prepared = prepared_from([X] * 3, list(Y.T))
    top = np.linalg.norm(prepared.Xs[0].T @ Y, axis=1).max() / len(X)
    for ratio, G in zip(m3t.LAM_RATIOS, m3t.candidates(prepared)[:: len(m3t.RIDGES)], strict=True):
        peer = MultiTaskLasso(ratio * top, tol=1e-10).fit(prepared.Xs[0], Y)
        assert_array_equal(G.any(axis=1), peer.coef_.any(axis=0))


def test_m3t_fits_a_class_balanced_svm():
    for X, y in tasks_of(related_sites()):
        exact, quick = m3t.svm_path(X, y, gap=-1.0, most_passes=20000), m3t.svm_path(X, y)
        for cell, ridge in enumerate(m3t.RIDGES):
            peer = SVC(kernel="linear", C=1 / (ridge * len(y)), class_weight="balanced", tol=1e-8).fit(X, y)
            assert_near(exact[cell], peer.coef_[0], 1e-2)
            assert np.corrcoef(X @ quick[cell], X @ peer.coef_[0])[0, 1] > 0.97


def test_dsml_debiases_scikit_learns_lasso():
    X, y = tasks_of(related_sites(12))[2]
    C, nu = X.T @ X / len(y), np.sqrt(np.log(12) / len(y))
    root = np.linalg.cholesky(C).T  # Turns each row's problem into an ordinary lasso.
    A = Lasso(nu / 12, fit_intercept=False, tol=1e-10).fit(root, np.linalg.inv(root.T)).coef_
    assert_near(dsml.approximate_inverse(C, nu), A, 1e-2)
    for ratio, sent in zip(dsml.LAM_RATIOS, dsml.site_step(X, y), strict=True):
        lasso = Lasso(ratio * np.abs(y @ X).max() / len(y), tol=1e-10).fit(X, y)
        assert_near(sent, lasso.coef_ + A @ X.T @ (y - lasso.predict(X)) / len(y), 1e-2)


def test_dsml_raises_nu_only_for_rows_without_a_minimum():
    C = block_diag(np.ones((2, 2)), 1.0)
    slack = np.abs(dsml.approximate_inverse(C, 0.1) @ C - np.eye(3)).max(axis=1)
    assert (slack[:2] >= 0.5).all()
    assert (slack[:2] < 0.7).all()
    assert slack[2] == pytest.approx(0.1)


def test_dsml_recovers_the_support_nearly_as_the_group_lasso_does_in_its_authors_simulation():
    rng = np.random.default_rng(0)
    features, tasks, rows = 200, 10, 80
    truth = np.zeros((features, tasks))
    truth[rng.choice(features, 10, replace=False)] = rng.random((10, tasks))
    root = np.linalg.cholesky(0.5 ** np.abs(np.subtract.outer(range(features), range(features))))
    Xs = [rng.normal(size=(rows, features)) @ root.T for _ in range(tasks)]
    prepared = prepared_from(Xs, [X @ g + rng.normal(size=rows) for X, g in zip(Xs, truth.T, strict=True)])

    def fewest_mistakes(cells):
        return min(np.sum((G != 0) != (truth != 0)) for G in cells) / tasks

    ratios = np.geomspace(0.9, 0.05, 20)
    group = bcd_path(prepared.quadratic, 1.0, 0.0, ratios * l2p_lam_max(prepared.quadratic, 1.0, 0.0))[0]
    alone = [np.transpose([Lasso(lam).fit(X, y).coef_ for X, y in tasks_of(prepared)]) for lam in ratios]
    assert fewest_mistakes(dsml.candidates(prepared)) <= fewest_mistakes(group) + 1 < fewest_mistakes(alone)


def test_dnsp_is_exact_after_three_rounds_on_noiseless_rank_three_data():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(15, 3)) @ rng.normal(size=(3, 8))
    Xs = [X - X.mean(axis=0) for X in rng.normal(size=(8, 40, 15))]
    sites = [square_loss(X, X @ g) for X, g in zip(Xs, truth.T, strict=True)]
    assert_near(last(islice(pursuit.rounds(sites, 0.0, dnsp.site_step), 3)), truth, 1e-9)
    assert not np.allclose(last(islice(pursuit.rounds(sites, 0.0, dgsp.site_step), 3)), truth, atol=0.1)


def test_dgsp_starts_along_the_gradients_leading_singular_vector():
    prepared = related_sites()
    axis = np.linalg.svd(np.transpose([y @ X / len(y) for X, y in tasks_of(prepared)]))[0][:, :1]
    refits = [Ridge(pursuit.RIDGES[0] * len(y)).fit(X @ axis, y).coef_ for X, y in tasks_of(prepared)]
    assert_near(dgsp.candidates(prepared)[0], axis @ np.transpose(refits), 1e-9)


@pytest.mark.parametrize("method", [dgsp, dnsp])
def test_pursuit_gains_a_rank_a_round_and_ends_at_each_sites_own_ridge_fit(method):
    prepared = related_sites(8)
    cells = method.candidates(prepared).reshape(len(pursuit.RIDGES), -1, 8, 3)
    for ridge, by_rounds in zip(pursuit.RIDGES, cells, strict=True):
        assert [np.linalg.matrix_rank(G, tol=1e-10) for G in by_rounds[:3]] == [1, 2, 3]
        alone = [Ridge(ridge * len(y)).fit(X, y).coef_ for X, y in tasks_of(prepared)]
        assert_near(by_rounds[-1], np.transpose(alone), 1e-5)


def hinge_loss(prepared, G):
    """Class-balanced and summed over the tasks, each at its best intercept, which lies at a kink."""
    total = 0.0
    for g, (X, y) in zip(G.T, tasks_of(prepared), strict=True):
        losses = np.maximum(0, 1 - y * (X @ g + (y - X @ g)[:, None]))
        total += np.min(losses[:, y > 0].mean(axis=1) + losses[:, y < 0].mean(axis=1)) / 2
    return total


def duality_gap(prepared, state, lam):
    duals = [site.duals for site in state.sites]
    for a, y in zip(duals, prepared.ys, strict=True):
        assert abs(a @ y) < 1e-4
        assert all(0 <= a[y == k].min() <= a[y == k].max() <= 0.5 / np.sum(y == k) for k in (-1, 1))
    B = np.transpose([(a * y) @ X for a, (X, y) in zip(duals, tasks_of(prepared), strict=True)])
    primal = hinge_loss(prepared, state.G) + lam / 2 * np.trace(state.G @ np.linalg.solve(state.S, state.G.T))
    return primal - (sum(map(np.sum, duals)) - np.trace(B @ state.S @ B.T) / (2 * lam))


def stragglers():
    rng = np.random.default_rng(0)
    while True:
        yield rng.choice([0.0, 0.3, 2.0], size=3)


RUNS = {
    "mocha": mocha.rounds,
    "mocha with stragglers": lambda prepared, lams, block: mocha.rounds(prepared, lams, stragglers(), block),
    "cocoa": cocoa.rounds,
}


@pytest.mark.parametrize("name", RUNS)
def test_the_duality_gap_closes_at_a_fixed_task_covariance(name):
    prepared = related_sites()
    state = last(RUNS[name](prepared, [0.1] * 2000, block=1000))
    assert np.abs(np.triu(state.S, 1)).max() > 0.05
    assert abs(duality_gap(prepared, state, 0.1)) < 1e-4


@pytest.mark.parametrize("method", [mocha, cocoa])
def test_learning_the_covariance_minimises_the_squared_trace_norm_objective(method):
    prepared, cell = related_sites(3), 7

    def objective(flat):
        G = flat.reshape(3, 3)
        return hinge_loss(prepared, G) + primal_dual.LAMS[cell] / 2 * np.linalg.norm(G, "nuc") ** 2

    found = method.candidates(prepared)[cell].ravel()
    assert objective(found) < 1.01 * minimize(objective, found, method="Nelder-Mead").fun


@pytest.mark.parametrize("shape", [(6, 3), (2, 5)])
def test_the_task_covariance_is_a_matrix_square_root(shape):
    G = np.random.default_rng(0).normal(size=shape)
    root = sqrtm(G.T @ G + 1e-3 * np.linalg.norm(G, 2) ** 2 * np.eye(shape[1]))
    assert_allclose(primal_dual.task_covariance(G), root / root.trace(), atol=1e-10)


def test_a_mocha_site_does_the_work_it_is_given():
    state = last(mocha.rounds(related_sites(), [0.1] * 4, repeat([0.0, 0.5, 2.0])))
    assert [site.steps_taken for site in state.sites] == [0, 4 * 35, 4 * 200]
    assert not state.sites[0].duals.any()
