"""Curves of held-out risks: whether they can be believed, and whether they are worth acting on."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from fmlada._utils.typing import Bools, Floats, Ints
from fmlada.metrics.intervals import wilson

THRESHOLD_RISKS = np.arange(1, 100) / 100
FEWEST_IN_BAND = 10  # People.


class Bands(NamedTuple):
    """For rows of similar risk: the mean prediction, and the share of cases with its 95% interval."""

    predicted: Floats
    seen: Floats
    low: Floats
    high: Floats


def calibration_bands(log_odds: Floats, is_case: Bools, subject: Ints, most: int = 10) -> Bands:
    """Bands of equal size, from the lowest risk to the highest. The intervals count people, not rows."""
    count = np.clip(len(np.unique(subject)) // FEWEST_IN_BAND, 1, most)
    bands = np.array_split(np.argsort(log_odds, kind="stable"), count)
    predicted, seen = (np.array([each[rows].mean() for rows in bands]) for each in (expit(log_odds), is_case))
    low, high = wilson(seen, np.array([len(np.unique(subject[rows])) for rows in bands], dtype=float))
    return Bands(predicted, seen, low, high)


def net_benefit(log_odds: Floats, is_case: Bools, thresholds: Floats = THRESHOLD_RISKS) -> Floats:
    """Per row, of acting from each threshold: the cases found, less the false alarms times the threshold's odds."""
    found, false_alarms = (
        rows.sum() - np.searchsorted(np.sort(log_odds[rows]), logit(thresholds)) for rows in (is_case, ~is_case)
    )
    return (found - false_alarms * thresholds / (1 - thresholds)) / len(is_case)
