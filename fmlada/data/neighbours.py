"""Nearest neighbours by Euclidean distance, nearest first, in time that grows about as the number of rows does."""

import numpy as np

from fmlada._utils.typing import Floats, Ints

_EXACT = 4000  # Up to this many rows, every pair is compared.
_LEAF, _TREES = 256, 4
_CELLS_AT_A_TIME = 8_000_000


def _smallest(distances: Floats, count: int) -> tuple[Ints, Floats]:
    places = np.argpartition(distances, count - 1, axis=1)[:, :count]
    places = np.take_along_axis(places, np.take_along_axis(distances, places, axis=1).argsort(axis=1), axis=1)
    return places, np.take_along_axis(distances, places, axis=1)


def neighbours_of(Z: Floats, rows: Ints, count: int) -> tuple[Ints, Floats]:
    """For each of these rows, its `count` nearest other rows of `Z` and their distances."""
    norms = np.einsum("ij,ij->i", Z, Z)
    found = []
    for some in np.array_split(rows, min(len(rows), len(rows) * len(Z) // _CELLS_AT_A_TIME + 1)):
        squares = -2 * Z[some] @ Z.T
        squares += norms
        squares[np.arange(len(some)), some] = np.inf
        found.append(_smallest(squares, count))
    places, squares = (np.concatenate(part) for part in zip(*found, strict=True))
    return places, np.sqrt(np.maximum(squares + norms[rows, None], 0))


def _leaves(Z: Floats, rng: np.random.Generator) -> list[Ints]:
    """Halve the rows along random directions until each part is small (a random projection tree)."""
    parts = [np.arange(len(Z))]
    while len(parts[0]) > _LEAF:
        along = Z @ rng.standard_normal(Z.shape[1], dtype=np.float32)
        ordered = (rows[np.argpartition(along[rows], len(rows) // 2)] for rows in parts)
        parts = [half for rows in ordered for half in np.split(rows, [len(rows) // 2])]
    return parts


def all_neighbours(Z: Floats, count: int) -> tuple[Ints, Floats]:
    """The same for every row. In a long table only the very close ones are sure to be found."""
    if len(Z) <= _EXACT:
        return neighbours_of(Z, np.arange(len(Z)), count)
    rng = np.random.default_rng(0)
    nearest, distances = np.full((len(Z), count), -1), np.full((len(Z), count), np.inf, dtype=Z.dtype)
    for _ in range(_TREES):
        for rows in _leaves(Z, rng):
            places, new = neighbours_of(Z[rows], np.arange(len(rows)), count)
            both, lengths = np.hstack([nearest[rows], rows[places]]), np.hstack([distances[rows], new])
            order = both.argsort(axis=1)
            both, lengths = np.take_along_axis(both, order, axis=1), np.take_along_axis(lengths, order, axis=1)
            lengths[:, 1:][both[:, 1:] == both[:, :-1]] = np.inf  # Found by an earlier tree too.
            places, distances[rows] = _smallest(lengths, count)
            nearest[rows] = np.take_along_axis(both, places, axis=1)
    return nearest, distances
