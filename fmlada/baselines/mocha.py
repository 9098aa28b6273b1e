"""MOCHA: the multi-task SVM of `primal_dual`, each site doing as much work in a round as it can, or none.

The candidates are `LAMS`: one run lowers lam through them, with `ROUNDS_PER_CELL` rounds at each.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import repeat

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.baselines import primal_dual
from fmlada.baselines.hinge import HingeSite
from fmlada.baselines.primal_dual import LAMS, Round, SiteStep
from fmlada.baselines.squares import every
from fmlada.fitting import Prepared
from fmlada.model_selection.method import Baseline

ROUNDS_PER_CELL = 15
BLOCK = 5


def site_step(site: HingeSite, weights: Floats, reach: float, passes: float) -> Floats:
    return site.ascend(weights, reach, round(passes * len(site.y)))


def _steps_for(work: Sequence[float]) -> list[SiteStep]:
    return [partial(site_step, passes=passes) for passes in work]


def rounds(
    prepared: Prepared,
    lams: Iterable[float],
    work: Iterable[Sequence[float]] | None = None,
    block: int | None = BLOCK,
) -> Iterator[Round]:
    """`work` gives, round by round, each site's passes over its rows: 1 by default, and 0 if it drops out."""
    steps = repeat(_steps_for([1.0] * len(prepared.ys))) if work is None else map(_steps_for, work)
    return primal_dual.rounds(prepared, lams, steps, block)


def candidates(prepared: Prepared) -> Floats:
    return every(ROUNDS_PER_CELL, (residual.G for residual in rounds(prepared, np.repeat(LAMS, ROUNDS_PER_CELL))))


METHOD = Baseline("MOCHA", {"binary": candidates}, too_large=primal_dual.refusal)
