"""One run of the compiled descent: when it stops, and what it saw on the way."""

from typing import NamedTuple

import numpy as np

from fmlada.arrays import Floats, Ints
from fmlada.maths.compiled import compiled
from fmlada.solvers.rows import gather, rows_where

Snapshot = tuple[Ints, Floats]  # The non-zero rows of a G, and their weights.


class Run(NamedTuple):
    tol: float  # Stop when a sweep gains about this share of the objective.
    max_iter: int
    watched: bool  # Whether to leave a snapshot of every iteration.
    snapshots: list[Snapshot]


@compiled
def new_run(tol: float, max_iter: int, watched: bool) -> Run:
    # The empty comprehension tells numba what the list will hold.
    return Run(tol, max_iter, watched, [(np.empty(0, np.int64), np.empty((0, 0))) for _ in range(0)])


@compiled
def note(run: Run, G: Floats) -> None:
    rows = rows_where(G, True).copy()
    weights = np.empty((len(rows), G.shape[1]))
    gather(G, rows, weights.reshape(-1))
    run.snapshots.append((rows, weights))
