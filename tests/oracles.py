"""The mathematics written out plainly, sharing no code with the package."""

from itertools import combinations

import numpy as np
from scipy.linalg import block_diag


def random_tasks(seed, sizes=(40, 25, 60), features=8, correlation=0.0, noise=1.0):
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=(features, len(sizes))) * (rng.random((features, 1)) < 0.5)
    Xs = [
        np.sqrt(1 - correlation) * rng.normal(size=(n, features)) + np.sqrt(correlation) * rng.normal(size=(n, 1))
        for n in sizes
    ]
    ys = [np.sign(X @ g + noise * rng.normal(size=len(X))) for X, g in zip(Xs, truth.T, strict=True)]
    return Xs, ys


def task_covariance(tasks, sharing):
    return (1 - sharing) * np.eye(tasks) + sharing


def sizes_of(G, sharing):
    return np.sqrt(np.einsum("...m,ml,...l->...", G, np.linalg.inv(task_covariance(G.shape[-1], sharing)), G))


def svd_rotation(y, scores, rotation):
    U, _, Vt = np.linalg.svd(np.outer(y, scores) + (1 - rotation) / rotation * len(y) * np.eye(len(y)))
    U[:, -1] *= np.sign(np.linalg.det(U @ Vt))
    return U @ Vt


def objective(Xs, ys, G, p, lam, sharing=0.0, rotation=0.0, eps=0.0):
    total = 0.0
    for X, y, g in zip(Xs, ys, G.T, strict=True):
        scores = X @ g
        if rotation:
            Q = svd_rotation(y, scores, rotation)
            total += (1 - rotation) / rotation * len(y) * np.sum((Q - np.eye(len(y))) ** 2)
            scores = Q @ scores
        total += np.sum((y - scores) ** 2)
    return total / (2 * sum(map(len, ys))) + lam * np.sum((sizes_of(G, sharing) ** 2 + eps) ** (p / 2))


def stacked_design(Xs):
    """The block-diagonal design, with the columns of one feature side by side."""
    features = Xs[0].shape[1]
    return block_diag(*Xs)[:, np.arange(features * len(Xs)).reshape(len(Xs), features).T.ravel()]


def skglm_solution(Xs, ys, lam, sharing=0.0):
    """The p = 1 solution, as a group lasso in G S^(-1/2)."""
    from skglm import GroupLasso

    features, tasks = Xs[0].shape[1], len(Xs)
    root = np.linalg.cholesky(task_covariance(tasks, sharing))
    design = stacked_design(Xs) @ np.kron(np.eye(features), root)
    peer = GroupLasso(groups=tasks, alpha=lam, tol=1e-10, fit_intercept=False, max_epochs=100_000)
    return peer.fit(design, np.concatenate(ys)).coef_.reshape(features, tasks) @ root.T


def best_over_supports(Xs, ys, p, lam):
    """The least objective over every support, each minimised by reweighting from its least-squares fit."""
    total, features = sum(map(len, ys)), Xs[0].shape[1]
    grams = np.array([X.T @ X / total for X in Xs])
    pulls = np.array([y @ X / total for X, y in zip(Xs, ys, strict=True)])
    empty = sum(y @ y for y in ys) / (2 * total)
    best = empty
    for size in range(1, features + 1):
        supports = np.array(list(combinations(range(features), size)))
        C, b = grams[:, supports[:, :, None], supports[:, None, :]], pulls[:, supports]
        weights = np.zeros(supports.shape)
        for _ in range(25):
            G = np.linalg.solve(C + weights[:, :, None] * np.eye(size), b[..., None])[..., 0]
            norms = np.maximum(np.linalg.norm(G, axis=0), 1e-30)
            weights = lam * p * norms ** (p - 2)
        loss = empty + np.einsum("msi,msij,msj->s", G, C, G) / 2 - np.einsum("msi,msi->s", G, b)
        best = min(best, np.min(loss + lam * np.sum(norms**p, axis=1)))
    return best
