"""FMLADA as we read the paper: IRLS with full rotation and no sharing, stopped early.

The candidates are p, lam and the number of iterations. It expects rows prepared with align="none".
"""

from dataclasses import replace
from itertools import product

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.fitting import AS_PUBLISHED, Prepared, fit
from fmlada.model_selection.method import Baseline

PS = (0.25, 0.5, 1.0)
RATIOS = (0.3, 0.05, 0.005)
ITERATIONS = (1, 2, 4, 10)


def candidates(prepared: Prepared) -> Floats:
    fits = []
    for p, ratio in product(PS, RATIOS):
        solution = fit(prepared, replace(AS_PUBLISHED, p=p, lam_ratio=ratio, max_iter=max(ITERATIONS)), trace=True)
        fits += [solution.iterate(min(count, solution.iterations)) for count in ITERATIONS]
    return np.array(fits)


METHOD = Baseline("FMLADA as published", {"binary": candidates}, align=AS_PUBLISHED.align)
