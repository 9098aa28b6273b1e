"""CoCoA: the multi-task SVM of `primal_dual`, every site working to the same local accuracy in each round.

The candidates are `LAMS`: one run lowers lam through them, with `ROUNDS_PER_CELL` rounds at each.
"""

from collections.abc import Iterable, Iterator
from itertools import repeat

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.baselines import primal_dual
from fmlada.baselines.hinge import HingeSite
from fmlada.baselines.primal_dual import LAMS, Round
from fmlada.baselines.squares import every
from fmlada.fitting import Prepared
from fmlada.model_selection.method import Baseline

ROUNDS_PER_CELL = 8
BLOCK = 2
LOCAL_ACCURACY = 0.5  # The share of its duality gap that a site may leave.
MOST_PASSES = 5


def site_step(site: HingeSite, weights: Floats, reach: float) -> Floats:
    return site.ascend_until(weights, reach, LOCAL_ACCURACY * site.gap(weights), MOST_PASSES)


def rounds(prepared: Prepared, lams: Iterable[float], block: int | None = BLOCK) -> Iterator[Round]:
    return primal_dual.rounds(prepared, lams, repeat([site_step] * len(prepared.ys)), block)


def candidates(prepared: Prepared) -> Floats:
    return every(ROUNDS_PER_CELL, (residual.G for residual in rounds(prepared, np.repeat(LAMS, ROUNDS_PER_CELL))))


METHOD = Baseline("CoCoA", {"binary": candidates}, too_large=primal_dual.refusal)
