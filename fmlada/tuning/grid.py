"""Tuning FMLADA: the grid of p, lam and sharing, and three ways to make a model of it."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np

from fmlada.arrays import Bools, Floats, Ints
from fmlada.data.study import Study
from fmlada.evaluation.crossval import FOLDS
from fmlada.evaluation.metrics import Tally, chance_level
from fmlada.fitting import Prepared, solve_ratios
from fmlada.maths.logistic import Logistic
from fmlada.maths.problem import Problem
from fmlada.model import Model
from fmlada.settings import Settings, check_choice
from fmlada.tuning.evidence import evidence_ridge
from fmlada.tuning.search import LEAST_ERROR, Search, Tick, near_best, search

SELECTIONS = ("average", "best", "sparsest")
_MOST_SPARSE_SHARE = 0.75  # Of the average; the rest goes to `evidence_ridge`.
_CLEAR_SIGNAL = 5.0  # Standard errors above chance at which the sparse cells get half of that.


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


@dataclass(frozen=True, eq=False)
class Choice:
    """What cross-validation found. Each array has an entry for each of `grid.settings`."""

    grid: Grid
    score: Floats
    error: Floats
    kept: Ints
    converged: Bools  # In every fold.

    @property
    def best(self) -> int:
        return int(np.lexsort((self.kept, -np.nan_to_num(self.score)))[0])

    @property
    def within_one_error(self) -> Bools:
        return ~(self.score < self.score[self.best] - self.error[self.best])

    @property
    def sparsest(self) -> int:
        return int(np.lexsort((-np.nan_to_num(self.score), self.kept, ~self.within_one_error))[0])

    def cell(self, select: str) -> int:
        """The one cell that stands for a selection; for the average, the best."""
        check_choice("select", select, SELECTIONS)
        return self.sparsest if select == "sparsest" else self.best

    def weights(self, select: str, chance: float) -> Floats:
        """One for each cell, then the dense one. `chance` is the score of a guess."""
        weights = np.zeros(len(self.score) + self.grid.dense)
        weights[self.cell(select)] = 1.0
        if select == "average":
            # Cells with a low p vary more from sample to sample, so more of them look good by luck.
            sparse = near_best(self.score, self.error) * np.array([cell.p for cell in self.grid.settings]) ** 3
            sparse /= sparse.sum()
            # Where the folds can hardly tell signal from chance, they cannot pick features either.
            gain = max(sparse @ np.nan_to_num(self.score) - chance, 0.0)
            doubt = _CLEAR_SIGNAL * max(sparse @ self.error, LEAST_ERROR)
            share = _MOST_SPARSE_SHARE * gain**2 / (gain**2 + doubt**2)
            weights = np.append(share * sparse, 1 - share) if self.grid.dense else sparse
        return weights

    def remarks(self, select: str = "best") -> list[str]:
        """What a user should know of the chosen cell."""
        cell, ratios = self.cell(select), self.grid.ratios
        edge = {ratios[0]: "largest", ratios[-1]: "smallest"}.get(self.grid.settings[cell].lam_ratio)
        unsettled = np.sum(~self.converged)
        cases = {
            "No fold could be scored, so the settings are a guess. There are too few subjects.": np.isnan(
                self.score
            ).all(),
            "The chosen cell keeps no feature: nothing here predicts the outcome.": self.kept[cell] == 0,
            f"The chosen λ is the {edge} tried, so one beyond the grid might do better.": edge and len(ratios) > 1,
            f"{unsettled} of {len(self.converged)} settings did not converge in every fold.": unsettled,
        }
        return [remark for remark, applies in cases.items() if applies]

    def record(self, select: str) -> dict[str, Any]:
        """What a model file says of how it was fitted."""
        grid, cell = self.grid, self.grid.settings[self.cell(select)]
        settings = {name: getattr(cell, name) for name in ("p", "lam_ratio", "sharing", "align", "loss")}
        tried = {"p": list(grid.ps), "lam_ratio": list(grid.ratios), "sharing": list(grid.sharings)}
        return {"select": select, **settings, "grid": tried, "remarks": self.remarks(select)}


@dataclass(frozen=True, eq=False)
class Tuning(Choice):
    search: Search

    def model(self, study: Study, select: str = "average") -> Model:
        return self.search.model(study, self.weights(select, chance_level(study)))


def choice_of(grid: Grid, tally: Tally, cells: Floats, converged: Bools) -> Choice:
    count = len(grid.settings)
    return Choice(grid, tally.mean[:count], tally.error[:count], cells[:count].any(axis=2).sum(axis=1), converged)


def tune(study: Study, grid: Grid = Grid(), tick: Tick = lambda: None) -> Tuning:
    verdicts: list[Bools] = []

    def candidates(prepared: Prepared) -> Floats:
        cells, converged = grid.fit(*prepared.loss(grid.loss))
        verdicts.append(converged)
        return grid.with_dense(cells, prepared.problem, prepared.continuous)

    found = search(study, candidates, grid.align, tick, grid.folds)
    return Tuning(**vars(choice_of(grid, found.tally, found.cells, np.logical_and.reduce(verdicts))), search=found)
