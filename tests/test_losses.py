import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.metrics import r2_score
from test_estimator import awkward, sites

from fmlada import FMLADA, FMLADARegressor
from fmlada.data.simulations import simulate
from fmlada.fitting import Settings, fit, fit_path, prepare

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.filterwarnings("ignore")  # The name of scikit-learn's l1 option is changing.
def test_logistic_loss_with_one_task_is_l1_logistic_regression():
    X, y, _ = sites()
    model = FMLADA(p=1, loss="logistic").fit(X, y)
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    peer = LogisticRegression(C=1 / (model.lam_ * len(y)), solver="saga", l1_ratio=1, tol=1e-10, max_iter=10**5)
    peer.set_params(**{"penalty": "l1"} if peer.get_params().get("penalty") == "l2" else {}).fit(standard, y)
    assert model.decision_function(X) == pytest.approx(peer.decision_function(standard), abs=1e-4)


@pytest.mark.parametrize("p", [0.4, 1.0])
def test_logistic_fits_are_stationary_and_never_go_uphill(p):
    prepared = prepare(simulate(features=8), "scale")
    solution = fit(prepared, Settings(p=p, sharing=0.5, loss="logistic"))
    kept, inverse = solution.G.any(axis=1), np.linalg.inv(0.5 * np.eye(4) + 0.5)

    def objective(flat):
        intercepts, G = flat[:4], flat[4:].reshape(-1, 4)
        margins = [
            y * (X[:, kept] @ g + b) for X, y, g, b in zip(prepared.Xs, prepared.ys, G.T, intercepts, strict=True)
        ]
        return np.log1p(np.exp(-np.concatenate(margins))).mean() + solution.lam * np.sum(
            np.sum(G @ inverse * G, axis=1) ** (p / 2)
        )

    point = np.append(prepared.datafit("logistic").intercepts(solution.G), solution.G[kept])
    assert 0 < kept.sum() < 8
    assert objective(point) == pytest.approx(solution.objective[-1])
    assert approx_fprime(point, objective) == pytest.approx(0, abs=1e-5)
    assert np.diff(solution.objective).max() <= 1e-12


@pytest.mark.parametrize("loss", ["square", "logistic"])
@pytest.mark.parametrize("p", [0.5, 1.0])
def test_a_path_a_trace_and_a_plain_fit_agree(p, loss):
    prepared, ratios = prepare(simulate(features=10), "scale"), np.array([1.0, 0.6, 0.2, 0.05])
    path, converged = fit_path(prepared, Settings(p, sharing=0.7, loss=loss), ratios)
    assert converged.all()
    assert not path[0].any()
    for G, ratio in zip(path, ratios, strict=True):
        assert pytest.approx(G, abs=3e-3) == fit(prepared, Settings(p, ratio, 0.7, loss=loss), trace=True).G


@pytest.mark.parametrize("kind", ["tiny site", "one row", "wide", "one class", "duplicates", "huge", "all constant"])
def test_logistic_loss_stays_finite_on_awkward_data(kind):
    X, y, site = awkward(kind)
    model = FMLADA(loss="logistic", sharing=0.5).fit(X, y, task=site)
    assert model.converged_
    assert np.isfinite(model.decision_function(X, task=site)).all()


def test_logistic_loss_is_refused_where_it_does_not_apply():
    X, y, _ = sites()
    with pytest.raises(ValueError, match="needs solver='descent'"):
        FMLADA(loss="logistic", solver="irls").fit(X, y)
    with pytest.raises(ValueError, match="for a binary outcome"):
        FMLADARegressor(loss="logistic").fit(X, X[:, 0])


def test_the_regressor_is_the_lasso_and_scores_within_tasks():
    X, _, site = sites()
    y = 100 + 20 * X[:, 0] + 10 * np.random.default_rng(0).normal(size=len(X))
    standard, model = (X - X.mean(axis=0)) / X.std(axis=0), FMLADARegressor(p=1).fit(X, y)
    predicted = Lasso(alpha=model.lam_, tol=1e-12).fit(standard, y).predict(standard)
    assert model.predict(X) == pytest.approx(predicted)
    expected = np.mean([r2_score(y[site == name], predicted[site == name]) for name in "ABC"])
    assert model.score(X, y, task=site) == pytest.approx(expected)


def test_a_constant_outcome_is_refused():
    with pytest.raises(ValueError, match="y is constant"):
        FMLADARegressor().fit(sites()[0], np.full(150, 0.1))
