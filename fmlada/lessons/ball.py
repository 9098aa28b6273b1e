"""The unit ball of the penalty for three weights: row 1 at two sites, and row 2 at one.

    ||(g_1A, g_1B)||^p + |g_2A|^p <= 1

The loss is the squared distance to a target, so its contours are spheres.
"""

import numpy as np

from fmlada._utils.typing import Floats

ROW_1_PULL = 1.4
ROW_1_DIRECTION = np.array([0.8, 0.6])


def quarter(p: float, points: int = 400) -> Floats:
    """(points, 2): the norms of the two rows along the surface, from (1, 0) to (0, 1)."""
    share = (1 - np.cos(np.linspace(0, np.pi, points))) / 2  # Row 2's share of the penalty.
    return np.column_stack([1 - share, share]) ** (1 / p)


def outline(p: float) -> Floats:
    """The closed slice across the rows: a diamond at p = 1, and a star below."""
    edge = quarter(p, 60)
    return np.vstack([edge, edge[::-1] * [-1, 1], -edge, edge[::-1] * [1, -1]])


def touch(p: float, row_2_pull: float) -> Floats:
    """The two row norms where a growing loss contour first meets the ball."""
    edge = quarter(p, 4000)
    return edge[np.linalg.norm(edge - [ROW_1_PULL, row_2_pull], axis=1).argmin()]


def in_space(norms: Floats) -> Floats:
    """The three weights that have these two row norms. A row keeps the direction in which it is pulled."""
    return np.append(norms[0] * ROW_1_DIRECTION, norms[1])


def circle(radius: float) -> Floats:
    angle = np.linspace(0, 2 * np.pi, 73)
    return radius * np.column_stack([np.cos(angle), np.sin(angle)])


def wires(p: float) -> list[Floats]:
    """Lines on the surface in three dimensions. It is the outline, spun about row 2's axis."""
    across, up = outline(p).T
    meridians = [np.column_stack([np.outer(across, direction), up]) for direction in circle(1)[:36:6]]
    rings = [(circle((1 - abs(height) ** p) ** (1 / p)), height) for height in np.linspace(-0.8, 0.8, 9).round(1)]
    return meridians + [np.column_stack([ring, np.full(len(ring), height)]) for ring, height in rings]
