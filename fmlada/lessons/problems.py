"""Small regression problems whose true G is known, and what a fit found of it."""

from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.data.study import Study
from fmlada.fitting import Prepared, Settings, fit, prepare
from fmlada.outcomes import Continuous

SITES = 4


@dataclass(frozen=True, eq=False)
class Example:
    study: Study
    prepared: Prepared
    truth: Floats  # In the units of a fitted G.

    def weights(self, p: float, lam_ratio: float) -> Floats:
        return fit(self.prepared, Settings(p, lam_ratio)).G


class Found(NamedTuple):
    true: int
    false: int


def with_short_names(study: Study) -> Study:
    """Features x1, x2, ... and sites A, B, ..., so that several heatmaps fit side by side."""
    features = tuple(f"x{j + 1}" for j in range(len(study.features)))
    return replace(study, features=features, tasks=tuple(ascii_uppercase[: len(study.tasks)]))


def planted(features: int, strengths: dict[int, float]) -> Floats:
    """A G with these rows, whose weights differ a little from site to site."""
    truth, rng = np.zeros((features, SITES)), np.random.default_rng(0)
    for row, strength in strengths.items():
        truth[row] = strength * rng.uniform(0.6, 1.4, SITES)
    return truth


def example(truth: Floats, rows: int, noise: float = 1.0, twins: float = 0.0, seed: int = 0) -> Example:
    """y = X g + noise at each site. `twins` is the correlation of x1 with x2, of x3 with x4, and so on."""
    rng, task = np.random.default_rng(seed), np.repeat(np.arange(SITES), rows)
    X = rng.standard_normal((len(task), len(truth)))
    X[:, 1::2] = twins * X[:, ::2] + np.sqrt(1 - twins**2) * X[:, 1::2]
    y = np.sum(X * truth.T[task], axis=1) + noise * rng.standard_normal(len(task))
    study = Study(X, y, task, np.arange(len(task)), ("",) * len(truth), ("",) * SITES, Continuous(), truth=truth)
    prepared = prepare(study, "none")
    return Example(with_short_names(study), prepared, truth * prepared.alignment.spread.T)


def rows_found(G: Floats, truth: Floats) -> Found:
    kept, real = G.any(axis=1), truth.any(axis=1)
    return Found(int(np.sum(kept & real)), int(np.sum(kept & ~real)))
