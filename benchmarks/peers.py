"""The p = 1 path by other packages, as a group lasso on the block-diagonal design."""

import numpy as np
from adelie import gaussian_cov, glm, grpnet, matrix
from problems import Arrays
from scipy import sparse
from skglm import GroupLasso


def _design(Xs: Arrays) -> sparse.csc_matrix:
    features = Xs[0].shape[1]
    side_by_side = np.arange(features * len(Xs)).reshape(len(Xs), features).T.ravel()
    return sparse.block_diag(Xs, format="csc")[:, side_by_side]


def _dense_design(Xs: Arrays) -> np.ndarray:
    design, start = np.zeros((sum(map(len, Xs)), Xs[0].shape[1] * len(Xs)), order="F"), 0
    for m, X in enumerate(Xs):
        design[start : start + len(X), m :: len(Xs)] = X
        start += len(X)
    return design


def _adelie(solver, first, second, Xs: Arrays, lams: np.ndarray, tol: float, **options: bool) -> np.ndarray:  # noqa: ANN001
    features, tasks = Xs[0].shape[1], len(Xs)
    groups = {"groups": np.arange(features) * tasks, "penalty": np.ones(features)}
    state = solver(first, second, **groups, lmda_path=lams, tol=tol, early_exit=False, progress_bar=False, **options)
    return state.betas.toarray().reshape(-1, features, tasks)


def adelie_dense(Xs: Arrays, ys: Arrays, lams: np.ndarray, tol: float) -> np.ndarray:
    return _adelie(grpnet, _dense_design(Xs), glm.gaussian(np.concatenate(ys)), Xs, lams, tol, intercept=False)


def adelie_sparse(Xs: Arrays, ys: Arrays, lams: np.ndarray, tol: float) -> np.ndarray:
    design = matrix.sparse(_design(Xs))
    return _adelie(grpnet, design, glm.gaussian(np.concatenate(ys)), Xs, lams, tol, intercept=False)


def adelie_covariance(Xs: Arrays, ys: Arrays, lams: np.ndarray, tol: float) -> np.ndarray:
    tasks, total = len(Xs), sum(map(len, ys))
    gram = np.zeros((Xs[0].shape[1] * tasks,) * 2, order="F")
    for m, X in enumerate(Xs):
        gram[m::tasks, m::tasks] = X.T @ X / total
    pulls = np.column_stack([y @ X for X, y in zip(Xs, ys, strict=True)]).ravel() / total
    return _adelie(gaussian_cov, gram, pulls, Xs, lams, tol)


def skglm_path(Xs: Arrays, ys: Arrays, lams: np.ndarray, tol: float) -> np.ndarray:
    design, y = _design(Xs), np.concatenate(ys)
    model = GroupLasso(groups=len(Xs), tol=tol, fit_intercept=False, warm_start=True)
    path = [model.set_params(alpha=lam).fit(design, y).coef_.copy() for lam in lams]
    return np.reshape(path, (len(lams), -1, len(Xs)))
