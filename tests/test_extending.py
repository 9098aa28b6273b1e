"""A new loss or penalty is one class and one registration. Each is checked against scikit-learn."""

from typing import NamedTuple

import numpy as np
import pytest
from sklearn.linear_model import Lasso, PoissonRegressor
from test_estimator import sites

from fmlada import FMLADACV, FMLADARegressor
from fmlada.datafits import DATAFITS, Datafit
from fmlada.datafits.quadratic import make_quadratic, neg_gradient
from fmlada.penalties import PENALTIES


class L1(NamedTuple):
    p: float
    lam: float
    sharing: float

    def value(self, G):
        return self.lam * np.abs(G).sum()

    def prox(self, V, step):
        return V - V.clip(-self.lam * step, self.lam * step)

    def lam_max(self, quadratic):
        return np.abs(neg_gradient(quadratic, quadratic.target)).max()


class Poisson(Datafit):
    outcomes = ("continuous",)

    def intercepts(self, G):
        return np.log([y.sum() / np.exp(X @ g).sum() for X, y, g in zip(self.Xs, self.ys, G.T, strict=True)])

    def _means(self, G):
        return [np.exp(X @ g + b) for X, g, b in zip(self.Xs, G.T, self.intercepts(G), strict=True)]

    def value(self, G):
        mean, y = np.concatenate(self._means(G)), np.concatenate(self.ys)
        return np.mean(mean - y + y * np.log(np.maximum(y, 1) / mean))

    def quadratic(self, G, damping=0.0):
        rows, targets = [], []
        for X, y, g, mean in zip(self.Xs, self.ys, G.T, self._means(G), strict=True):
            root = np.sqrt(mean * (1 + 30 * damping))
            rows.append((X - np.average(X, axis=0, weights=mean)) * root[:, None])
            targets.append(rows[-1] @ g + (y - mean) / root)
        return make_quadratic(rows, targets)


def test_a_registered_penalty_is_fitted_and_tuned(monkeypatch):
    monkeypatch.setitem(PENALTIES, "l1", L1)
    X, labels, site = sites()
    y = X[:, 0] + (site == "A") * X[:, 1] + np.random.default_rng(0).normal(size=len(X))
    model = FMLADARegressor(penalty="l1", align="none").fit(X, y, site)
    for name, weights in zip("ABC", model.coef_, strict=True):
        rows = site == name
        peer = Lasso(alpha=model.lam_ / rows.mean(), tol=1e-12).fit((X / X.std(axis=0))[rows], y[rows])
        assert weights == pytest.approx(peer.coef_, abs=1e-4)
    assert FMLADACV(penalty="l1", p=1, sharing=0).fit(X, labels, site).score(*sites(seed=1)) > 0.9


def test_a_registered_loss_is_fitted(monkeypatch):
    monkeypatch.setitem(DATAFITS, "poisson", Poisson)
    X = sites()[0]
    y = np.random.default_rng(0).poisson(np.exp(1 + 0.5 * X[:, 0]))
    model = FMLADARegressor(p=1, lam_ratio=1e-7, loss="poisson").fit(X, y)
    assert np.exp(model.predict(X)) == pytest.approx(
        PoissonRegressor(alpha=0, tol=1e-10).fit(X, y).predict(X), rel=1e-3
    )
