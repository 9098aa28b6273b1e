"""Three ways to make one model of a grid's cells, from their scores alone. A federation uses them too."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fmlada.arrays import Bools, Floats, Ints
from fmlada.evaluation.metrics import Tally
from fmlada.settings import check_choice
from fmlada.tuning.grid import Grid
from fmlada.tuning.search import LEAST_ERROR, near_best

SELECTIONS = ("average", "best", "sparsest")
_MOST_SPARSE_SHARE = 0.75  # Of the average; the rest goes to `evidence_ridge`.
_CLEAR_SIGNAL = 5.0  # Standard errors above chance at which the sparse cells get half of that.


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


def choice_of(grid: Grid, tally: Tally, cells: Floats, converged: Bools) -> Choice:
    count = len(grid.settings)
    return Choice(grid, tally.mean[:count], tally.error[:count], cells[:count].any(axis=2).sum(axis=1), converged)
