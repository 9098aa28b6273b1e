"""Which measurements the refits lean on, how often, and which way."""

from dataclasses import dataclass

import numpy as np

from fmlada.arrays import Floats
from fmlada.clinic.words import short_names
from fmlada.data.study import Study

STEADY = 0.9  # The share of refits that must agree.
FEW = 20  # With fewer of its rarer outcome, we claim nothing for a task: every resample reuses the same people.
UP, DOWN, UNSURE, UNMEASURED = "▲", "▼", "?", "×"


@dataclass(frozen=True)
class Measurement:
    feature: int
    name: str  # Short, and unlike that of any other feature.
    strength: float  # The mean size of its weights, as a share of the strongest measurement's.
    kept: int  # In how many refits.
    directions: tuple[str, ...]  # One mark for each task.

    @property
    def steady(self) -> bool:
        return UP in self.directions or DOWN in self.directions

    @property
    def direction(self) -> str:
        """In words, over the tasks where it is clear."""
        clear = frozenset(self.directions) & {UP, DOWN}
        if len(clear) == 2:
            return "more likely in some, less in others"
        return "more likely" if UP in clear else "less likely" if DOWN in clear else "unclear"


def strongest(study: Study, weights: Floats) -> list[Measurement]:
    """From `resampled_weights`: every measurement that any refit kept, strongest first."""
    # Sharing can give a task a weight for something that it never measured, and never uses.
    measured = np.column_stack([~np.isnan(study.X[rows]).all(axis=0) for rows in study.task_rows()])
    weights = weights * measured
    strength, kept = np.abs(weights).mean(axis=(0, 2)), np.count_nonzero(np.abs(weights).sum(axis=2), axis=0)
    few = study.class_counts().min(axis=1) < FEW
    marks = np.select(
        [~measured, few, (weights > 0).mean(axis=0) >= STEADY, (weights < 0).mean(axis=0) >= STEADY],
        [UNMEASURED, UNSURE, UP, DOWN],
        UNSURE,
    )
    names = short_names(study.features)
    return [
        Measurement(int(j), names[j], strength[j] / strength.max(), int(kept[j]), tuple(marks[j].tolist()))
        for j in np.argsort(-strength, kind="stable")
        if strength[j]
    ]
