"""The agreed centre and spread of each feature. Sites bound their patients' values in these standard units."""

import math
from dataclasses import dataclass

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.alignment import FEWEST_PEOPLE, Alignment, log_floors

CLIP = 3.5  # Spreads. A value further from the centre counts as this far.
_LEAST_FLAG_SPREAD = 0.3  # So that a rare yes is not clipped.
_ENDS = 5  # This many of the lowest and of the highest values count only as low or high.


@dataclass(frozen=True)
class Scale:
    centre: float = 0.0
    spread: float = 1.0
    log_floor: float = 0.0  # As in `Alignment`. Above 0, the centre and spread are those of the logarithms.

    def __post_init__(self) -> None:
        if not (abs(self.centre) < 1e100 and 1e-100 < self.spread < 1e100 and 0 <= self.log_floor < 1e100):
            raise ValueError("A range needs ends that are finite and differ.")


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def flag_scale(share: float) -> Scale:
    share = round(min(max(share, 0.0), 1.0), 1)
    return Scale(share, max(round(math.sqrt(share * (1 - share)), 1), _LEAST_FLAG_SPREAD))


def range_scale(low: float, high: float) -> Scale:
    """For values that nearly all lie between these two."""
    if not low < high:
        raise ValueError(f"A range runs from a lower number to a higher one; got {low:g} and {high:g}.")
    return flag_scale(0.5) if (low, high) == (0, 1) else Scale((low + high) / 2, (high - low) / 5)


def rough_scale(values: Floats, may_log: bool = True) -> Scale | None:
    """From one value a person, in round numbers that no extreme value moves. None if there are too few."""
    values = np.sort(values[np.isfinite(values)])
    if len(values) < 2 * FEWEST_PEOPLE:
        return None
    if np.isin(values, (0, 1)).all():
        return flag_scale(values.mean())
    ends = min(_ENDS, len(values) // 10)
    values = values.clip(values[ends], values[-1 - ends])
    floors = log_floors(values[:, None]) if may_log else None
    if floor := 0.0 if floors is None else float(floors[0]):
        values = np.log(np.maximum(values, floor))
    spread = _rounded(values.std() if np.ptp(values) else max(abs(values[0]), 1.0), 1)
    return Scale(_rounded(round(2 * values.mean() / spread) * spread / 2, 6), spread, floor)


def standardising(scales: Floats) -> Alignment:
    """From rows of centre, spread and floor. A missing value becomes 0."""
    centre, spread, floor = scales.T
    return Alignment(centre[None], centre[None], spread[None], np.full((1, len(scales)), True), None, floor)
