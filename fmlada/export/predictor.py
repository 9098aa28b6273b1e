"""A fitted model together with all that it needs to score raw rows."""

from dataclasses import dataclass
from typing import Any, Self

from fmlada.arrays import Floats
from fmlada.data.outliers import Range, plausible_range, range_from_moments
from fmlada.evaluation.crossval import one_blas_thread
from fmlada.export.origin import Origin
from fmlada.intake import Encoding
from fmlada.model import Model
from fmlada.settings import check_choice
from fmlada.tuning.calibration import prevalence
from fmlada.tuning.choice import SELECTIONS
from fmlada.tuning.grid import WHOLE_GRID, Grid
from fmlada.tuning.search import Tick
from fmlada.tuning.tuner import Tuning, tune


@dataclass(frozen=True, eq=False)
class Predictor:
    model: Model
    encoding: Encoding
    classes: tuple[str, ...] | None  # Negative, then positive. None for a continuous outcome.
    stages: tuple[str, ...] | None  # Where tasks are stages: their names, then the controls' if there are any.
    prevalence: Floats | None  # Each task's share of positive training rows.
    description: str
    simulated: bool
    settings: dict[str, Any]  # A record of how it was fitted. Scoring does not read it.
    plausible: Range | None = None  # None if the model has only its means and spreads to go by.

    @classmethod
    def of_tuning(cls, origin: Origin, tuning: Tuning, select: str = "average") -> Self:
        study = origin.study
        assert study.about
        model = tuning.model(study, select)
        return cls(
            model,
            origin.encoding,
            study.classes,
            study.stages.names if study.stages else None,
            prevalence(study) if study.classes else None,
            study.about.description,
            study.about.simulated,
            tuning.record(select),
            plausible_range(study.X, study.task, range_from_moments(model.alignment.fill, model.alignment.spread)),
        )


def fit(origin: Origin, grid: Grid = WHOLE_GRID, select: str = "average", tick: Tick = lambda: None) -> Predictor:
    """Tune over `grid` and fit all the rows. The defaults are the procedure that the evaluator calls `fmlada`."""
    check_choice("select", select, SELECTIONS)
    with one_blas_thread():
        return Predictor.of_tuning(origin, tune(origin.study, grid, tick), select)
