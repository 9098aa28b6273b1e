"""The penalty lam * sum_j r(G_j)^p, where r(g)^2 = g' S^-1 g and S = (1 - sharing) I + sharing 11'."""

import math
from typing import NamedTuple

import numpy as np

from fmlada.arrays import Floats
from fmlada.maths.compiled import compiled, inlined


class Penalty(NamedTuple):
    p: float
    lam: float
    sharing: float


@inlined
def row_size(row: Floats, sharing: float) -> float:
    """r(row): the Euclidean norm without sharing; with it, disagreement between tasks counts extra."""
    tasks = len(row)
    total = squares = 0.0
    for m in range(tasks):
        total += row[m]
        squares += row[m] * row[m]
    if sharing == 0.0:
        return math.sqrt(squares)
    common = total * total / tasks
    return math.sqrt(max(squares - common, 0.0) / (1 - sharing) + common / (1 - sharing + tasks * sharing))


@compiled
def row_sizes(G: Floats, sharing: float) -> Floats:
    sizes = np.empty(len(G))
    for j in range(len(G)):
        sizes[j] = row_size(G[j], sharing)
    return sizes


@compiled
def penalty_value(penalty: Penalty, G: Floats) -> float:
    total = 0.0
    for j in range(len(G)):
        size = row_size(G[j], penalty.sharing)
        if size > 0.0:
            total += size if penalty.p == 1.0 else size**penalty.p
    return penalty.lam * total
