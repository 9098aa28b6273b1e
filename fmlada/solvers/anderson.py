"""Anderson acceleration: guess where a fixed-point iteration is heading from its last few steps."""

from typing import NamedTuple

import numpy as np

from fmlada._utils.jit import compiled, inlined
from fmlada._utils.typing import Floats

DEPTH = 6


class History(NamedTuple):
    """Rings of the last DEPTH steps."""

    steps: Floats  # How far each moved.
    ends: Floats  # Where each arrived.
    products: Floats  # Inner products of the steps.
    system: Floats  # Scratch space.


@compiled
def new_history(step_length: int, end_length: int) -> History:
    return History(
        np.empty((DEPTH, step_length)),
        np.empty((DEPTH, end_length)),
        np.empty((DEPTH, DEPTH)),
        np.empty((DEPTH, DEPTH + 1)),
    )


@inlined
def extrapolate(history: History, count: int, guess: Floats) -> bool:
    """After step number `count`, mix the ends with the weights under which the steps nearly cancel."""
    steps, products, system = history.steps, history.products, history.system
    newest, used = (count - 1) % DEPTH, min(count, DEPTH)
    for a in range(used):
        product = 0.0
        for i in range(steps.shape[1]):
            product += steps[a, i] * steps[newest, i]
        products[a, newest] = products[newest, a] = product
    if used < 2:
        return False

    # Solve products @ weights = 1 by elimination: at this size a call to LAPACK costs more than a sweep.
    for a in range(used):
        for b in range(used):
            system[a, b] = products[a, b]
        system[a, a] *= 1 + 1e-11
        system[a, used] = 1.0
    for a in range(used):
        inverse = 1 / system[a, a]
        for b in range(used):
            if b != a:
                factor = system[b, a] * inverse
                for c in range(a + 1, used + 1):
                    system[b, c] -= factor * system[a, c]
    total = 0.0
    for a in range(used):
        system[a, used] /= system[a, a]
        total += system[a, used]
    if not 0.0 < total < np.inf:
        return False

    for i in range(len(guess)):
        guess[i] = 0.0
    for a in range(used):
        weight = system[a, used] / total
        for i in range(len(guess)):
            guess[i] += weight * history.ends[a, i]
    return True
