"""How much of a known G comes back, at each p and lam."""

from functools import cache

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.lessons.problems import Example, Found, example, planted, rows_found

EXPONENTS = (0.05, 0.25, 0.5, 0.75, 1.0)
RATIOS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)


@cache
def problem() -> Example:
    return example(planted(24, {2: 1.0, 6: -0.8, 11: 0.6, 15: -0.45, 20: 0.4}), rows=80)


@cache
def found_on_grid() -> list[list[Found]]:
    """A list for each of RATIOS, with an entry for each of EXPONENTS."""
    return [[rows_found(problem().weights(p, ratio), problem().truth) for p in EXPONENTS] for ratio in RATIOS]


def surviving_share(G: Floats, truth: Floats) -> float:
    """The total norm of the true rows that were kept, as a share of their true total. NaN if there are none."""
    survivors = G.any(axis=1) & truth.any(axis=1)
    fitted, true = (np.linalg.norm(weights[survivors], axis=1).sum() for weights in (G, truth))
    return float(fitted / true) if true else np.nan
