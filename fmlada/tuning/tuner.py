"""Tune FMLADA on a study whose rows are at hand."""

from dataclasses import dataclass

import numpy as np

from fmlada.arrays import Bools, Floats
from fmlada.data.study import Study
from fmlada.evaluation.metrics import chance_level
from fmlada.fitting import Prepared
from fmlada.model import Model
from fmlada.tuning.choice import Choice, choice_of
from fmlada.tuning.grid import WHOLE_GRID, Grid
from fmlada.tuning.search import Search, Tick, search


@dataclass(frozen=True, eq=False)
class Tuning(Choice):
    search: Search

    def model(self, study: Study, select: str = "average") -> Model:
        return self.search.model(study, self.weights(select, chance_level(study)))


def tune(study: Study, grid: Grid = WHOLE_GRID, tick: Tick = lambda: None) -> Tuning:
    verdicts: list[Bools] = []

    def candidates(prepared: Prepared) -> Floats:
        cells, converged = grid.fit(*prepared.loss(grid.loss))
        verdicts.append(converged)
        return grid.with_dense(cells, prepared.problem, prepared.continuous)

    found = search(study, candidates, grid.align, tick, grid.folds)
    return Tuning(**vars(choice_of(grid, found.tally, found.cells, np.logical_and.reduce(verdicts))), search=found)
