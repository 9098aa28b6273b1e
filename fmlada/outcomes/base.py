"""What a kind of outcome must say of itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from fmlada._utils.typing import Bools, Floats, Ints
from fmlada.metrics.intervals import Draws
from fmlada.metrics.scores import Blocks, Tally


@dataclass(frozen=True)
class Outcome(ABC):
    name: str = field(default="outcome", kw_only=True)  # Its column.

    kind: ClassVar[str]
    metrics: ClassVar[dict[str, str]]  # Keys in tables of results, and names in print. Tuning uses the first.
    chance: ClassVar[float]  # That first metric's value for a guess.
    has_units: ClassVar[bool]  # Whether scores are in the outcome's own units, or only rank rows until calibrated.

    @property
    def score_key(self) -> str:
        return next(iter(self.metrics))

    @property
    def score_name(self) -> str:
        return self.metrics[self.score_key]

    @abstractmethod
    def strata(self, y: Floats) -> Bools:
        """The two kinds of row that folds share out evenly."""

    @abstractmethod
    def tally(self, y: Floats, scores: Floats, blocks: Blocks) -> Tally:
        """The first metric, for scores that are (versions, rows)."""

    @abstractmethod
    def weighted_tally(self, y: Floats, scores: Floats, blocks: Blocks) -> Callable[[Floats], Tally]:
        """The same for one score a row, as a function of row weights. Scores rise within each of `blocks`."""

    @abstractmethod
    def other_metrics(
        self, y: Floats, task: Ints, tasks: int, scores: Floats, cuts: Floats
    ) -> Callable[[Floats], Draws]:
        """As a function of row weights. A row is called positive if its score is above its cut."""

    def people_behind(self, people: Ints, by_stratum: Ints) -> dict[str, Ints]:
        """For each metric, how many of each task's people it rests on."""
        return dict.fromkeys(self.metrics, people)

    def prevalence(self, label_means: Floats, rows: Ints) -> Floats | None:
        return None

    def calibrate(self, y: Floats, task: Ints, tasks: int, scores: Floats, alone: bool) -> tuple[Floats, Floats | None]:
        """Each task's slope, and the score of its average row, from held-out scores. None is its mean outcome."""
        return np.ones(tasks), None
