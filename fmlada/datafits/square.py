"""The square loss  1/(2N) sum_m ||y_m - b_m - X_m g_m||^2,  at the best intercepts b."""

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.datafits.base import Datafit
from fmlada.datafits.quadratic import Quadratic, residual_of, square_loss_at


class SquareLoss(Datafit):
    """It is its own quadratic, so it keeps no rows."""

    outcomes = ("binary", "continuous")

    def __init__(self, quadratic: Quadratic, label_means: Floats | None = None) -> None:
        self.at_zero = quadratic
        self.label_means = np.zeros(len(quadratic.sizes)) if label_means is None else label_means

    def value(self, G: Floats) -> float:
        return square_loss_at(self.at_zero, G, residual_of(self.at_zero, G))

    def quadratic(self, G: Floats, damping: float = 0.0) -> Quadratic:
        return self.at_zero

    def intercepts(self, G: Floats) -> Floats:
        return self.label_means
