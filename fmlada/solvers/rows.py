"""Moving rows of G about, as plain loops: numba's fancy indexing is slow to compile and to run."""

import numpy as np

from fmlada.arrays import Floats, Ints
from fmlada.maths.compiled import compiled, inlined


@inlined
def is_kept(G: Floats, j: int) -> bool:
    kept = False
    for m in range(G.shape[1]):
        kept |= G[j, m] != 0.0
    return kept


@compiled
def rows_where(G: Floats, kept: bool) -> Ints:
    """The non-zero rows, or the zero ones."""
    rows, count = np.empty(len(G), np.int64), 0
    for j in range(len(G)):
        rows[count] = j
        count += is_kept(G, j) == kept
    return rows[:count]


@inlined
def gather(G: Floats, rows: Ints, flat: Floats) -> None:
    for k in range(len(rows)):
        for m in range(G.shape[1]):
            flat[k * G.shape[1] + m] = G[rows[k], m]


@inlined
def scatter(flat: Floats, rows: Ints, G: Floats) -> None:
    for k in range(len(rows)):
        for m in range(G.shape[1]):
            G[rows[k], m] = flat[k * G.shape[1] + m]


@inlined
def copy_into(source: Floats, destination: Floats) -> None:
    for i in range(len(source)):
        destination[i] = source[i]
