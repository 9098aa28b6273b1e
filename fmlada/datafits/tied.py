"""Any loss with one vector of weights for all tasks. Each task keeps its own intercept."""

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.datafits.base import Datafit
from fmlada.datafits.quadratic import Quadratic, pooled
from fmlada.datafits.square import SquareLoss


class _Tied(Datafit):
    def __init__(self, inner: Datafit) -> None:
        self._inner, self.at_zero = inner, pooled(inner.at_zero)

    def _in_every_task(self, g: Floats) -> Floats:
        return np.tile(g, len(self._inner.at_zero.sizes))

    def value(self, G: Floats) -> float:
        return self._inner.value(self._in_every_task(G))

    def quadratic(self, G: Floats, damping: float = 0.0) -> Quadratic:
        return pooled(self._inner.quadratic(self._in_every_task(G), damping))

    def intercepts(self, G: Floats) -> Floats:
        return self._inner.intercepts(self._in_every_task(G))


def tied(datafit: Datafit) -> Datafit:
    """Its G has a single column."""
    return SquareLoss(pooled(datafit.at_zero)) if isinstance(datafit, SquareLoss) else _Tied(datafit)
