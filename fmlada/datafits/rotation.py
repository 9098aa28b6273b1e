"""The paper's rotation Q, which turns a task's scores s = X g toward its labels y.

Q minimises ||y - Q s||^2 + mu n ||Q - I||^2, with mu = (1 - rotation) / rotation. It turns only the plane
of y and s, so three inner products describe it and no n x n matrix is ever built.
"""

import math

import numpy as np

from fmlada._utils.jit import compiled, inlined
from fmlada._utils.typing import Floats
from fmlada.datafits.quadratic import Quadratic, residual_of, score_moments, segment_of, share_of
from fmlada.datafits.square import SquareLoss


@inlined
def _angle(yy: float, ys: float, ss: float, share: float, rotation: float) -> tuple[float, float, float]:
    """The angle has sine cross / radius and cosine (ys + price) / radius."""
    price = 2 * share * (1 - rotation) / max(rotation, 1e-100)
    cross = math.sqrt(max(yy * ss - ys * ys, 0.0))
    return cross, price, math.hypot(cross, ys + price)


@inlined
def rotated_inner_product(yy: float, ys: float, ss: float, share: float, rotation: float) -> float:
    """y'Qs less the price of Q, which takes the place of y's in the loss."""
    _, price, radius = _angle(yy, ys, ss, share, rotation)
    # radius - price, written so that a weak rotation loses no digits
    return (yy * ss + 2 * ys * price) / (radius + price) if radius > 0.0 else ys


@compiled
def rotated_quadratic(quadratic: Quadratic, G: Floats, rotation: float) -> Quadratic:
    """The quadratic with Q'y in place of y, for the best Q at G."""
    residual, target = residual_of(quadratic, G), quadratic.target.copy()
    for m in range(G.shape[1]):
        ys, ss = score_moments(quadratic, G, residual, m)
        _, price, radius = _angle(quadratic.yty[m], ys, ss, share_of(quadratic, m), rotation)
        if rotation > 0.0 and radius > 0.0:
            for i in segment_of(quadratic, m):
                target[i] = (price * target[i] + quadratic.yty[m] * (target[i] - residual[i])) / radius
    return Quadratic(quadratic.columns, target, quadratic.starts, quadratic.curvature, quadratic.yty, quadratic.sizes)


@compiled
def _rotated_loss(quadratic: Quadratic, G: Floats, rotation: float) -> float:
    loss, residual = 0.0, residual_of(quadratic, G)
    for m in range(G.shape[1]):
        ys, ss = score_moments(quadratic, G, residual, m)
        yty = quadratic.yty[m]
        loss += (yty + ss) / 2 - rotated_inner_product(yty, ys, ss, share_of(quadratic, m), rotation)
    return max(loss, 0.0)


class RotatedLoss(SquareLoss):
    """1/(2N) sum_m min over Q ( ||y_m - Q X_m g_m||^2 + mu n_m ||Q - I||^2 )"""

    def __init__(self, quadratic: Quadratic, rotation: float, label_means: Floats | None = None) -> None:
        super().__init__(quadratic, label_means)
        self.rotation = rotation

    def value(self, G: Floats) -> float:
        return _rotated_loss(self.at_zero, G, self.rotation)

    def quadratic(self, G: Floats, damping: float = 0.0) -> Quadratic:
        """Only the target moves with G, so the solvers' factorisations stay valid."""
        return rotated_quadratic(self.at_zero, G, self.rotation)


def rotate_rows(X: Floats, y: Floats, scores: Floats, rotation: float) -> Floats:
    """Q X for one task: the paper's picture. It mixes rows by their labels, so it is for looking at only."""
    ys, ss = float(y @ scores), float(scores @ scores)
    cross, price, radius = _angle(float(y @ y), ys, ss, float(len(y)), rotation)
    if rotation == 0.0 or cross == 0.0:
        return X
    plane = np.column_stack([scores, (y * ss - scores * ys) / cross]) / math.sqrt(ss)
    cos, sin = (ys + price) / radius, cross / radius
    return X + plane @ np.array([[cos - 1, -sin], [sin, cos - 1]]) @ (plane.T @ X)
