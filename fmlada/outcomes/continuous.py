"""A number to predict."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fmlada._utils.typing import Bools, Floats, Ints
from fmlada.metrics.intervals import Draws
from fmlada.metrics.kernels import squared_errors
from fmlada.metrics.scores import Blocks, Tally, group_totals, ratio
from fmlada.outcomes.base import Outcome


@dataclass(frozen=True)
class Continuous(Outcome):
    kind = "continuous"
    metrics: ClassVar = {"r2": "R²", "rmse": "RMSE"}
    chance = 0.0
    has_units = True

    def strata(self, y: Floats) -> Bools:
        return y > np.median(y)

    def tally(self, y: Floats, scores: Floats, blocks: Blocks) -> Tally:
        """R^2 about each task's mean."""
        return blocks.tally(squared_errors(scores, np.ones((1, len(y))), y, *blocks))

    def weighted_tally(self, y: Floats, scores: Floats, blocks: Blocks) -> Callable[[Floats], Tally]:
        return lambda weights: blocks.tally(squared_errors(scores[None], weights, y, *blocks))

    def other_metrics(
        self, y: Floats, task: Ints, tasks: int, scores: Floats, cuts: Floats
    ) -> Callable[[Floats], Draws]:
        squares = (scores - y) ** 2

        def metrics(weights: Floats) -> Draws:
            return {
                "rmse": np.sqrt(ratio(group_totals(weights * squares, task, tasks), group_totals(weights, task, tasks)))
            }

        return metrics
