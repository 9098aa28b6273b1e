"""Turn held-out scores into log-odds, with a slope and an offset for each task (Platt scaling)."""

import numpy as np
from scipy.special import expit, logit

from fmlada._utils.typing import Floats, Ints
from fmlada.outcomes.platt import prevalence_of

_LEAST_SLOPE = 0.01  # Scores that seem to point the wrong way are noise: flatten them, never flip them.
OWN_FREEDOM, SHARED_FREEDOM = 10.0, 0.5  # The prior standard deviation of a task's slope.


def fit_slopes(
    y: Floats, task: Ints, tasks: int, scores: Floats, prior: float, freedom: float
) -> tuple[Floats, Floats, Floats]:
    """Newton's method for all tasks at once. Returns slopes, offsets and the slopes' precisions."""

    def total(values: np.ndarray) -> Floats:
        return np.bincount(task, values, tasks).astype(float)

    # Targets just short of 0 and 1 keep the fit finite when the classes are separated.
    cases, controls = total(y > 0)[task], total(y < 0)[task]
    target = np.where(y > 0, (cases + 1) / (cases + 2), 1 / (controls + 2))
    slope, offset = np.full(tasks, _LEAST_SLOPE), logit(prevalence_of(total(y > 0), total(y != 0)))
    for _ in range(100):
        chance = expit(slope[task] * scores + offset[task])
        error, weight = target - chance, chance * (1 - chance)
        mass = total(weight) + 1e-9
        centre = total(weight * scores) / mass
        precision = total(weight * (scores - centre[task]) ** 2) + freedom**-2
        gradient = total(error * (scores - centre[task])) - (slope - prior) / freedom**2
        step = np.maximum(np.clip(gradient / precision, -1, 1), _LEAST_SLOPE - slope)
        shift = np.clip(total(error) / mass - centre * step, -1, 1)
        slope, offset = slope + step, offset + shift
        if max(np.abs(step).max(), np.abs(shift).max()) < 1e-7:
            break
    return slope, offset, precision


def common_slope(slope: Floats, precision: Floats) -> float:
    return float(np.average(slope, weights=1 / (1 / precision + SHARED_FREEDOM**2)))
