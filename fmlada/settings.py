"""The settings of one fit, checked in one place for the API, the command line and the dashboard."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral, Real

from fmlada.alignment import ALIGNMENTS
from fmlada.solvers import SOLVERS
from fmlada.solvers.job import MAX_ITER

LOSSES = ("square", "logistic")
_INTERVALS = {"p": "(0, 1]", "lam_ratio": "(0, 1]", "sharing": "[0, 1)", "rotation": "[0, 1]"}


def checked_fraction(name: str, value: object) -> float:
    interval = _INTERVALS[name]
    if isinstance(value, float | Real) and not isinstance(value, bool):
        number = float(value)
        if 0 < number < 1 or (number == 0 and interval[0] == "[") or (number == 1 and interval[-1] == "]"):
            return number
    raise ValueError(f"{name} must be a number in {interval}; got {value!r}.")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


@dataclass(frozen=True)
class Settings:
    """See `FMLADA` for what each means."""

    p: float = 0.5
    lam_ratio: float = 0.1
    sharing: float = 0.0
    rotation: float = 0.0
    align: str = "scale"
    solver: str = "descent"
    max_iter: int = MAX_ITER
    loss: str = "square"

    def __post_init__(self) -> None:
        for name in _INTERVALS:
            # Plain floats, or numba would compile anew for p=1 or a float32.
            object.__setattr__(self, name, checked_fraction(name, getattr(self, name)))
        check_choice("align", self.align, ALIGNMENTS)
        check_choice("solver", self.solver, SOLVERS)
        check_choice("loss", self.loss, LOSSES)
        if self.loss == "logistic" and (self.solver != "descent" or self.rotation > 0):
            raise ValueError("loss='logistic' needs solver='descent' and rotation=0; the others are for square loss.")
        if not isinstance(self.max_iter, Integral) or not 1 <= self.max_iter <= 10**9:
            raise ValueError(f"max_iter must be a whole number from 1 to 10^9; got {self.max_iter!r}.")
        object.__setattr__(self, "max_iter", int(self.max_iter))


# Run to convergence, the paper's rotation keeps one feature whatever lam is; so it is stopped early.
AS_PUBLISHED = Settings(rotation=1.0, sharing=0.0, align="none", solver="irls", max_iter=10)
