"""The solver without any preparation, for people who bring their own matrices."""

import math
import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from fmlada._utils.typing import Floats
from fmlada._utils.validation import checked_fraction
from fmlada.datafits.quadratic import Quadratic, make_quadratic
from fmlada.solvers.bcd.path import bcd_path


def _quadratic_of(Xs: Sequence[ArrayLike], ys: Sequence[ArrayLike]) -> Quadratic:
    matrices, labels = [np.asarray(X, dtype=float) for X in Xs], [np.asarray(y, dtype=float) for y in ys]
    if not matrices or len(matrices) != len(labels):
        raise ValueError(f"Xs and ys must each hold one array per task; got {len(matrices)} and {len(labels)}.")
    for m, (X, y) in enumerate(zip(matrices, labels, strict=True)):
        if X.ndim != 2 or X.size == 0 or X.shape != y.shape + matrices[0].shape[1:]:
            raise ValueError(
                f"Xs[{m}] must be (rows, features) and ys[{m}] (rows,), with the same features "
                f"in every task; got {X.shape} and {y.shape}."
            )
    quadratic = make_quadratic(matrices, labels)
    if not math.isfinite(quadratic.curvature.sum() + quadratic.yty.sum()):
        raise ValueError("Xs and ys must be finite, with no NaN. FMLADA fills in missing values; this does not.")
    return quadratic


def solve_path(
    Xs: Sequence[ArrayLike], ys: Sequence[ArrayLike], p: float = 1.0, *, lams: ArrayLike, sharing: float = 0.0
) -> Floats:
    """Minimise  1/(2N) sum_m ||y_m - X_m g_m||^2 + lam sum_j r(G_j)^p  for each lam.

    Nothing is centred or scaled, and there is no intercept.

    Parameters
    ----------
    Xs, ys : lists with one array per task, of shapes (rows, d) and (rows,)
    p : float in (0, 1]
    lams : positive absolute values, in any order
    sharing : float in [0, 1); at 0, r is the Euclidean norm

    Returns
    -------
    array of shape (len(lams), d, tasks)
    """
    p, sharing = checked_fraction("p", p), checked_fraction("sharing", sharing)
    wanted = np.asarray(lams, dtype=float)
    values = wanted.tolist()  # For a few dozen numbers, plain Python is quicker than NumPy.
    if wanted.ndim != 1 or not values or not (min(values) > 0 and math.isfinite(sum(values))):
        raise ValueError("lams must be a list of positive, finite numbers.")
    falling = sorted(values, reverse=True)
    path, converged = bcd_path(_quadratic_of(Xs, ys), p, sharing, np.array(falling))
    if not converged.all():
        warnings.warn(
            f"No convergence at {np.sum(~converged)} of the lams. Try larger ones.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return path if values == falling else path[np.argsort(np.argsort(-wanted))]
