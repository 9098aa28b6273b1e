"""Accelerated proximal gradient (Beck and Teboulle 2009), with backtracking and restarts.

It asks a penalty for its proximal map and nothing more, so it serves those that have no solver of their own.
"""

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.datafits.quadratic import Quadratic, neg_gradient, residual_of
from fmlada.penalties import Penalty


def fista(quadratic: Quadratic, penalty: Penalty, G: Floats, tol: float, max_iter: int) -> Floats:
    """From G, until a step gains about `tol` of y'y."""

    def neg_grad(at: Floats) -> Floats:
        return neg_gradient(quadratic, residual_of(quadratic, at))

    lipschitz, momentum = quadratic.curvature.max(initial=1e-12), 1.0
    ahead, at_G = G, neg_grad(G)
    at_ahead = at_G
    for _ in range(max_iter):
        while True:
            new = penalty.prox(ahead + at_ahead / lipschitz, 1 / lipschitz)
            step, at_new = new - ahead, neg_grad(new)
            gain = lipschitz * np.vdot(step, step)
            if np.vdot(step, at_ahead - at_new) <= gain * (1 + 1e-9):
                break
            lipschitz *= 1.5
        if gain <= tol * quadratic.yty.sum():
            return new
        if np.vdot(step, new - G) < 0:
            momentum = 1.0
        before, momentum = momentum, (1 + np.sqrt(1 + 4 * momentum**2)) / 2
        carry = (before - 1) / momentum
        # The gradient is affine in G, so the same extrapolation serves both.
        ahead, at_ahead = new + carry * (new - G), at_new + carry * (at_new - at_G)
        G, at_G = new, at_new
    return G
