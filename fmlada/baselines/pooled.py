"""Pooled: FMLADA itself, with the same weights in every task. Each task keeps its intercept."""

from dataclasses import dataclass, replace

from fmlada._utils.parallel import Tick, no_tick
from fmlada.data.study import Study
from fmlada.model import Model
from fmlada.model_selection.grid import RECOMMENDED, TunedFMLADA, tune
from fmlada.model_selection.method import Method


@dataclass(frozen=True)
class Pooled(Method):
    family: TunedFMLADA = RECOMMENDED
    name: str = "Pooled"

    def fit(self, study: Study, tick: Tick = no_tick) -> Model:
        grid = replace(self.family.grid, sharings=(0.0,), pooled=True)
        return tune(study, grid, tick).model(study, self.family.select)
