"""Three ways in which the penalty misleads."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from fmlada._utils.typing import Bools, Floats
from fmlada.fitting import Settings, fit
from fmlada.lessons.problems import SITES, Example, example, planted
from fmlada.penalties.l2p import L2p
from fmlada.solvers.base import MAX_ITER, Problem
from fmlada.solvers.bcd.descent import TOLERANCE
from fmlada.solvers.bcd.path import run_from

STARTS, SAMPLES, LAM_RATIO = 30, 30, 0.15
TWIN_TRUTH = planted(12, {0: 0.7, 4: -0.6, 8: 0.5})


class Endings(NamedTuple):
    objectives: Floats  # Of plain descent from each random start.
    supports: int  # How many different sets of rows those kept.
    default: float  # The objective that the default solver reaches, with its own start and search.


@lru_cache(8)
def twin_samples(twins: float) -> list[Example]:
    """Fresh samples of one population, in which each feature that matters has a twin that does not."""
    return [example(TWIN_TRUTH, rows=20, twins=twins, seed=seed) for seed in range(SAMPLES)]


@lru_cache(256)
def endings(p: float, twins: float) -> Endings:
    prepared = twin_samples(twins)[0].prepared
    default = fit(prepared, Settings(p, LAM_RATIO))
    penalty = L2p(float(p), default.lam, 0.0)
    fits = np.random.default_rng(0).standard_normal((STARTS, *TWIN_TRUTH.shape))
    for G in fits:
        run_from(prepared.quadratic, penalty, G, False, TOLERANCE, MAX_ITER, False)
    objectives = np.array([sum(Problem(prepared.datafit(), penalty).evaluate(G)) for G in fits])
    return Endings(objectives, len(np.unique(fits.any(axis=2), axis=0)), float(default.objective[-1]))


@lru_cache(256)
def kept_in_samples(p: float, twins: float) -> Bools:
    """(samples, features): whether each fit kept each feature."""
    return np.array([sample.weights(p, LAM_RATIO).any(axis=1) for sample in twin_samples(twins)])


@cache
def separate_supports() -> Example:
    """Each site has two features that matter, and they matter nowhere else."""
    truth = np.zeros((3 * SITES, SITES))
    for site in range(SITES):
        truth[3 * site : 3 * site + 2, site] = 1.0, -0.8
    return example(truth, rows=40)
