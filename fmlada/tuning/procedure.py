"""How FMLADA is tuned and fitted. A model that is saved and one that is evaluated are made the same way."""

from dataclasses import asdict, dataclass
from typing import Any

from fmlada.data.study import Study
from fmlada.model import Model
from fmlada.settings import Settings, check_choice
from fmlada.tuning.choice import SELECTIONS
from fmlada.tuning.grid import Grid
from fmlada.tuning.search import Tick
from fmlada.tuning.tuner import tune


@dataclass(frozen=True)
class Procedure:
    select: str = "average"
    align: str = Settings.align
    loss: str = Settings.loss
    p: float | None = None  # None is tuned, here and below.
    lam_ratio: float | None = None
    sharing: float | None = None

    def __post_init__(self) -> None:
        check_choice("select", self.select, SELECTIONS)
        Settings(align=self.align, loss=self.loss, **self.fixed)  # Refuses a bad value.

    @property
    def fixed(self) -> dict[str, Any]:
        return {name: value for name in ("p", "lam_ratio", "sharing") if (value := getattr(self, name)) is not None}

    @property
    def changed(self) -> dict[str, Any]:
        """What differs from the recommended procedure."""
        return {name: value for name, value in asdict(self).items() if value != getattr(Procedure, name)}

    @property
    def grid(self) -> Grid:
        return Grid(align=self.align, loss=self.loss).fixing(**self.fixed)

    def learn(self, study: Study, tick: Tick) -> Model:
        return tune(study, self.grid, tick).model(study, self.select)


RECOMMENDED = Procedure()
