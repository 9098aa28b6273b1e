"""IRLS a step at a time, and the three solvers on the same problem."""

from functools import lru_cache

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.fitting import Settings, fit
from fmlada.lessons.penalties import problem
from fmlada.penalties.l2p import L2p
from fmlada.solvers import SOLVERS
from fmlada.solvers.base import Problem, Solution
from fmlada.solvers.irls import reweight

LAM_RATIO = 0.1


@lru_cache(128)
def race(p: float) -> dict[str, Solution]:
    """Each solver's trace, from the same dense ridge fit."""
    return {name: fit(problem().prepared, Settings(p, LAM_RATIO, solver=name), trace=True) for name in SOLVERS}


@lru_cache(128)
def row_norms(p: float) -> Floats:
    """(iterations + 1, features): the row norms that IRLS works with, before any is reported as zero."""
    fixed = Problem(problem().prepared.datafit(), L2p(float(p), race(p)["irls"].lam, 0.0))
    return np.array([np.linalg.norm(G, axis=1) for G, _ in reweight(fixed)])


def rows_to_watch(p: float) -> tuple[int, int]:
    """The row that ends largest, and the one that starts largest among those that are dropped."""
    norms, kept = row_norms(p), race(p)["irls"].G.any(axis=1)
    return int(norms[-1].argmax()), int(np.where(kept, 0, norms[0]).argmax())


def parabola(p: float, at: float, norm: Floats) -> Floats:
    """What IRLS puts in place of norm^p: it touches at `at` and is nowhere lower."""
    return at**p + p / 2 * at ** (p - 2) * (norm**2 - at**2)
