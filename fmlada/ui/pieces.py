"""The long computations that pages ask `jobs` for. Pages that need the same one share its result."""

from fmlada.comparison.methods import METHODS
from fmlada.comparison.nested import OUTER_FOLDS, SHUFFLE_FOLDS, nested, score_when_shuffled
from fmlada.data.study import Study
from fmlada.tuning.grid import Grid
from fmlada.tuning.search import FITS, Tick
from fmlada.tuning.tuner import tune
from fmlada.ui.jobs import Piece


def tuning(grid: Grid) -> Piece:
    """Gives a `Tuning`."""
    return Piece(grid, "the grid of settings", FITS, lambda study, tick: tune(study, grid, tick))


def held_out(method: str) -> Piece:
    """Gives a `HeldOut`, under the method's key."""
    return Piece(method, METHODS[method].name, OUTER_FOLDS * FITS, lambda study, tick: nested(study, method, tick))


def shuffle(method: str, draw: int) -> Piece:
    def compute(study: Study, tick: Tick) -> float:
        return score_when_shuffled(study, method, draw, tick)

    return Piece((method, draw), f"shuffle {draw + 1}", SHUFFLE_FOLDS * FITS, compute)
