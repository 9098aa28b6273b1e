"""The long computations that pages ask `jobs` for. Pages that need the same one share its result."""

from fmlada._utils.parallel import Tick
from fmlada.baselines import METHODS
from fmlada.data.study import Study
from fmlada.model_selection.grid import Grid, tune
from fmlada.model_selection.nested import OUTER_FOLDS, SHUFFLE_FOLDS, nested, score_when_shuffled
from fmlada.model_selection.search import FITS
from fmlada.ui.core.jobs import JobSpec


def tuning(grid: Grid) -> JobSpec:
    """Gives a `GridSearch`."""
    return JobSpec(grid, "the grid of settings", FITS, lambda study, tick: tune(study, grid, tick))


def held_out(method: str) -> JobSpec:
    """Gives a `HeldOut`, under the method's key."""
    return JobSpec(
        method, METHODS[method].name, OUTER_FOLDS * FITS, lambda study, tick: nested(study, METHODS[method], tick)
    )


def shuffle(method: str, draw: int) -> JobSpec:
    def compute(study: Study, tick: Tick) -> float:
        return score_when_shuffled(study, METHODS[method], draw, tick)

    return JobSpec((method, draw), f"shuffle {draw + 1}", SHUFFLE_FOLDS * FITS, compute)
