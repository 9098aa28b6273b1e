"""FMLADA's grid of p, lam and sharing."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from numbers import Integral

import numpy as np

from fmlada.arrays import Bools, Floats
from fmlada.evaluation.crossval import FOLDS
from fmlada.fitting import solve_ratios
from fmlada.maths.logistic import Logistic
from fmlada.maths.problem import Problem
from fmlada.settings import Settings
from fmlada.tuning.evidence import evidence_ridge


@dataclass(frozen=True)
class Grid:
    sharings: tuple[float, ...] = (0.0, 0.7, 0.97)
    ps: tuple[float, ...] = (1.0, 0.75, 0.5, 0.25)
    ratios: tuple[float, ...] = (0.6, 0.35, 0.21, 0.13, 0.075, 0.045, 0.027, 0.016, 0.0094, 0.0056)
    align: str = Settings.align
    loss: str = Settings.loss
    folds: int = FOLDS
    dense: bool = True  # Whether the average includes `evidence_ridge`.

    def __post_init__(self) -> None:
        if not isinstance(self.folds, Integral) or not 2 <= self.folds <= 100:
            raise ValueError(f"folds must be a whole number from 2 to 100; got {self.folds!r}.")

    @cached_property
    def settings(self) -> list[Settings]:
        cells = product(self.sharings, self.ps, self.ratios)
        return [Settings(p, ratio, sharing, align=self.align, loss=self.loss) for sharing, p, ratio in cells]

    def fixing(self, p: float | None = None, lam_ratio: float | None = None, sharing: float | None = None) -> "Grid":
        """The grid of what is not given. With anything given, a model keeps to it, and has no dense part."""
        given = {
            name: (value,)
            for name, value in (("ps", p), ("ratios", lam_ratio), ("sharings", sharing))
            if value is not None
        }
        return replace(self, dense=False, **given) if given else self  # type: ignore[arg-type]

    def fit(self, problem: Problem, logistic: Logistic | None = None) -> tuple[Floats, Bools]:
        """G for each of `settings`, and whether each converged."""
        ratios = np.array(self.ratios, dtype=float)
        lines = [solve_ratios(problem, self.ps, sharing, ratios, logistic) for sharing in self.sharings]
        return np.concatenate([path for path, _ in lines]), np.concatenate([converged for _, converged in lines])

    def with_dense(self, cells: Floats, problem: Problem, continuous: bool) -> Floats:
        return np.concatenate([cells, evidence_ridge(problem, continuous)[None]]) if self.dense else cells


WHOLE_GRID = Grid()
