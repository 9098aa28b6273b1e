"""One row alone: minimise (x - z)^2 / 2 + lam x^p over its norm x, where z is its norm without a penalty."""

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.penalties.l2p import L2p, largest_lam, prox_rows

CUT = 1.0
JUST_ABOVE = CUT + 1e-9


def lam_for(p: float) -> float:
    """The lam that drops inputs up to CUT. With the cut held still, only the shape changes with p."""
    return largest_lam(np.full((1, 1), CUT), np.ones((1, 1)), float(p), 0.0)


def outputs(p: float, inputs: Floats) -> Floats:
    pulls = inputs.reshape(-1, 1)
    return prox_rows(pulls, np.ones_like(pulls), L2p(float(p), lam_for(p), 0.0))[:, 0]


def output(p: float, z: float) -> float:
    return float(outputs(p, np.array([z], dtype=float))[0])


def objective(p: float, z: float, x: Floats) -> Floats:
    return (x - z) ** 2 / 2 + lam_for(p) * x**p


def minima(p: float, z: float) -> Floats:
    """Every local minimum, the best first. That one is the proximal map's; a rival is read off a fine grid."""
    best = output(p, z)
    if p == 1:
        return np.array([best])
    if best > 0:
        return np.array([best, 0.0])  # The penalty leaves zero vertically, so zero is always a minimum.
    x = np.linspace(0, z, 2000)
    slope = np.diff(objective(p, z, x))
    return np.append(best, x[1:-1][(slope[:-1] < 0) & (slope[1:] >= 0)])
