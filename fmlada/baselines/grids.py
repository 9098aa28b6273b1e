"""What the methods' tuning grids have in common."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from fmlada.arrays import Floats

# These multiply ||g||^2 / 2 beside a mean loss. Aligned features have a spread near 1, which sets the scale.
RIDGES = np.geomspace(1e3, 1e-5, 25)


def every(stride: int, rounds: Iterable[Floats]) -> Floats:
    """G at the end of each run of `stride` rounds, stacked."""
    return np.array(list(islice(rounds, stride - 1, None, stride)))


def in_every_task(path: Floats, tasks: int) -> Floats:
    """From one weight vector a cell to (cells, features, tasks)."""
    return np.repeat(path[:, :, None], tasks, axis=2)
