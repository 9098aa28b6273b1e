"""Which rows are one person, judged by their measurements alone.

Each test sets rows against their own neighbours, and never against a model of independent columns. So neither
correlated columns nor a few discrete ones make different people look like one.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fmlada._utils.typing import Floats, Ints
from fmlada.data.neighbours import all_neighbours, neighbours_of

MOST_COLUMNS = 128  # These tell people apart as well as all would.
_MOST_CELLS = 16_000_000
_FEWEST_ROWS = 20
_SAMPLE = 2000
_LONG = 200_000  # Rows, from which ranking every value takes seconds.
_MOST_REPEATS = 30  # Rows of one person that can be found without an id.
_BEYOND = 13  # Further neighbours, which show the usual gap.
_CLEAR_GAP, _SHARP_GAP = 7.0, 10.5  # In units of the usual gap between one neighbour and the next.
_MEAN_GAP = 1.5  # Real tables of different people stay near 1.
_BEYOND_CHANCE = 30  # Times the number of copies that chance would give.


@dataclass(frozen=True)
class Duplicates:
    groups: Ints  # A number for each row, which its copies and near-copies share.
    unresolved: bool = False  # Rows come in repeats, but too loosely for `groups` to hold them all.


def spread(count: int, most: int) -> Ints:
    """Up to `most` evenly spaced places among `count`."""
    return np.linspace(0, count - 1, min(count, most)).astype(int)


def ranks(X: Floats, task: Ints | None = None, dither: bool = False) -> Floats:
    """Each column as quantiles about 0, centred in each task, so that units and stray values do not count.

    `dither` breaks ties at random, which spreads discrete values evenly instead of leaving them in clumps.
    """
    rng = np.random.default_rng(0)
    Z: Any = np.full(X.shape, np.nan, dtype=np.float32, order="F")  # Half the memory, and quicker to search.
    for j in range(X.shape[1]):
        column = np.ascontiguousarray(X[:, j])
        known = ~np.isnan(column)
        values = column[known]
        levels, counts = np.unique(values[spread(len(values), _SAMPLE)], return_counts=True)
        if len(levels) < 2:
            continue
        shares = counts / counts.sum()
        place = np.minimum(np.searchsorted(levels, values), len(levels) - 1)
        quantiles = (np.cumsum(shares) - shares / 2 - 0.5)[place]
        if dither:
            quantiles += (rng.random(len(values)) - 0.5) * shares[place]
            quantiles *= 1 - np.sum(shares**3)  # A column with one usual value is now mostly noise.
        if task is not None:
            sums, sizes = np.bincount(task[known], quantiles), np.bincount(task[known])
            quantiles -= (sums / (sizes + 1))[task[known]]
        Z[known, j] = quantiles
    return np.asarray(Z)


@dataclass(frozen=True)
class Likeness:
    """How alike the rows of each group are."""

    strength: float = 0.0  # The median column's intraclass correlation: 0 for strangers, 1 for copies.
    z: float = 0.0  # Standard errors above chance, over all columns.


def likeness(Z: Floats, group: Ints) -> Likeness:
    """Sets pairs of rows in one group against pairs from groups with consecutive numbers. -1 is no group.

    People with consecutive ids are strangers, but those with consecutive ages are as alike as those of one age.
    So a measurement, or a block of a sorted file, does not pass for a person.
    """
    rows = np.random.default_rng(0).permutation(np.flatnonzero(group >= 0))
    rows = rows[np.argsort(group[rows], kind="stable")]
    _, starts, sizes = np.unique(group[rows], return_index=True, return_counts=True)
    every, size = np.arange(len(rows)), np.repeat(sizes, sizes)
    place, next_size = every - np.repeat(starts, sizes), np.repeat(np.roll(sizes, -1), sizes)
    # Each row is paired with the next of its group, and with the row in its own place in the next group.
    pairs = [
        (every[place + 1 < size], np.ones_like(size)),
        (every[(place < next_size) & (every + size < len(rows))], size),
    ]
    if min(len(first) for first, _ in pairs) < 3:
        return Likeness()
    chosen = ((first[spread(len(first), _SAMPLE)], step) for first, step in pairs)
    within, between = ((Z[rows[first]] - Z[rows[first + step[first]]]) ** 2 for first, step in chosen)
    ratios = _mean(within, axis=0) / np.where((usual := _mean(between, axis=0)) > 0, usual, np.nan)
    if not (varied := ~np.isnan(ratios)).any():
        return Likeness()
    ours, theirs = (means[~np.isnan(means)] for means in (_mean(each[:, varied], axis=1) for each in (within, between)))
    error = np.concatenate([ours, theirs]).std() * np.sqrt(1 / len(ours) + 1 / len(theirs))
    return Likeness(float(1 - np.median(ratios[varied])), float((theirs.mean() - ours.mean()) / max(error, 1e-12)))


def _mean(values: Floats, axis: int) -> Floats:
    """As `np.nanmean`, without its warning where nothing is known."""
    known = np.count_nonzero(~np.isnan(values), axis=axis)
    return np.asarray(np.nansum(values, axis=axis) / np.where(known > 0, known, np.nan))


def _linked(first: Ints, second: Ints, count: int) -> Ints:
    """Group numbers for `count` things, of which each of `first` belongs with its `second`."""
    links = coo_array((np.ones(len(first), dtype=bool), (first, second)), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(int)


def merged(one: Ints, other: Ints) -> Ints:
    """The groups of rows that either grouping keeps together, numbered from 0 in order of appearance."""
    offset = one.max() + 1
    return pd.factorize(_linked(one, offset + other, offset + other.max() + 1)[one])[0]


def _identical(X: Floats) -> Ints:
    """Equal rows share a number, from 0 in order of appearance."""
    weights = np.random.default_rng(0).integers(2**63, size=X.shape[1], dtype=np.uint64) * 2 + 1
    hashes = []
    for block in np.array_split(X, X.size // 1_000_000 + 1):
        bits = np.where(np.isnan(block), np.nan, block + 0.0).view(np.uint64)  # One spelling of NaN, and of zero.
        hashes.append((bits ^ (bits >> 32)) @ weights)
    return pd.factorize(np.concatenate(hashes))[0]


def _correlations(Z: Floats) -> Floats:
    some = np.nan_to_num(Z[spread(len(Z), _SAMPLE)]).astype(float)
    some /= np.maximum(np.linalg.norm(some, axis=0), 1e-12)
    return np.abs(some.T @ some)


def _room(X: Floats, rows: Ints) -> Floats:
    """For each of these rows, the log of how many possible rows are as close to it as the nearest real one is."""
    Z = ranks(X)
    nearest = neighbours_of(np.nan_to_num(Z), rows, min(5, len(X) - 1))[0]
    by_levels, by_digits = np.zeros(nearest.shape), np.zeros(nearest.shape)
    for column, overlap in zip(X.T, np.sum(_correlations(Z) ** 4, axis=0), strict=True):
        levels, ours, theirs = np.unique(column), column[rows, None], column[nearest]
        steps = np.abs(np.searchsorted(levels, ours) - np.searchsorted(levels, theirs))
        by_levels += np.log1p(2 * steps) * ~np.isnan(ours - theirs)
        precision = np.fmin.reduce(np.diff(levels), initial=np.inf)
        by_digits += np.nan_to_num(np.log1p(2 * np.abs(ours - theirs) / precision)) / max(overlap, 1)
    # Each count can be too high: the first for correlated columns, the second for one worked out from others.
    return np.asarray(np.minimum(by_levels, by_digits).min(axis=1))


def _true_copies(X: Floats, copies: Ints) -> Ints:
    """Those of the distinct rows `X` whose `copies` are more than chance would give."""
    repeated = np.flatnonzero(copies > 1)
    if not len(repeated):
        return repeated
    surprise = np.zeros(len(repeated))
    for column in X.T:
        level = pd.factorize(column)[0]
        shares = np.append(np.bincount(level[level >= 0]) / len(X), 1)  # A gap tells nothing.
        surprise -= np.log(shares[level[repeated]])
    # A row of common values can be anybody's, and so can one of nothing but gaps, zeros and lowest grades.
    blank = ~((X[repeated] > np.fmin.reduce(X)) & (X[repeated] != 0)).any(axis=1)
    repeated = repeated[~blank & (surprise > np.log(20 * len(X)))]
    if not len(repeated):
        return repeated
    # Chance makes copies only where rows are crowded.
    room = np.median(_room(X, repeated[spread(len(repeated), 40)]))
    return repeated if room > np.log(_BEYOND_CHANCE * len(X) / len(repeated)) else repeated[:0]


def _gaps(distances: Floats) -> Floats:
    """For each row, the jump in distance after its 1st, 2nd ... neighbour, in units of the usual jump.

    Among independent rows, k log(r[k + 1] / r[k]) is exponential with one mean for every k, whatever their
    distribution, so long as it is smooth. A row with k repeats has a far larger jump after the k-th.
    """
    logs = np.log(np.maximum(distances, 1e-3 * distances[:, -1:] + 1e-12))
    gaps = np.diff(logs, axis=1) * np.arange(1, distances.shape[1])
    outer = np.median(gaps[:, -_BEYOND + 1 :], axis=1, keepdims=True) / np.log(2)
    return gaps[:, : -_BEYOND + 1] / np.maximum(np.maximum(outer, np.median(outer)), 1e-12)


def _reach(rows: int) -> int:
    return min(_MOST_REPEATS, max(rows // 10, 5)) + _BEYOND


def _has_repeats(Z: Floats) -> bool:
    """Whether, in a sample of rows, the jump after some number of neighbours is on average too large."""
    if len(Z) < _FEWEST_ROWS:
        return False
    asked = spread(len(Z), max(60, min(1000, 20_000_000 // len(Z))))
    gaps = np.minimum(_gaps(neighbours_of(Z, asked, _reach(len(Z)))[1]), _CLEAR_GAP)
    return bool(gaps.mean(axis=0).max() > _MEAN_GAP + 2 / np.sqrt(len(asked)))


def _may_have_repeats(X: Floats) -> bool:
    """As `_has_repeats`, with a lower bar, on values that are only scaled. Ranking them takes far longer."""
    some = X[spread(len(X), 200)]
    centre = _mean(some, axis=0)
    Z = X - centre
    Z /= _mean(np.abs(some - centre), axis=0) + 1e-30
    scaled: Any = Z.clip(-3, 3, out=Z).astype(np.float32)
    scaled[np.isnan(scaled)] = 0.0
    gaps = _gaps(neighbours_of(scaled, spread(len(X), 60), _reach(len(X)))[1])
    return bool(np.minimum(gaps, _CLEAR_GAP).mean(axis=0).max() > _MEAN_GAP)


def _clusters(Z: Floats) -> tuple[Ints, bool]:
    """Join two rows if each is nearer to the other than its jump; and say whether the jumps were sharp.

    A row with no clear jump reaches a little further than most others do.
    """
    nearest, distances = all_neighbours(Z, _reach(len(Z)))
    gaps = _gaps(distances)
    # Of two jumps, the one after a common number of repeats is the likelier edge.
    edge = np.argmax(gaps * np.minimum(gaps, _CLEAR_GAP).mean(axis=0), axis=1)
    radius, clear = distances[np.arange(len(Z)), edge], gaps.max(axis=1) > _CLEAR_GAP
    radius[~clear] = 1.15 * np.quantile(radius[clear], 0.9) if clear.any() else 0
    first, place = np.nonzero(distances <= 1.0001 * np.minimum(radius[:, None], radius[nearest]))
    is_sharp = bool(clear.any() and np.median(gaps.max(axis=1)[clear]) > _SHARP_GAP)
    return _linked(first, nearest[first, place], len(Z)), is_sharp


def _near_copies(X: Floats, task: Ints | None) -> Duplicates:
    """Among distinct rows: those that are far closer to each other than to any other row."""
    if len(X) > _LONG and not _may_have_repeats(X):
        return Duplicates(np.arange(len(X)))
    restated = np.triu(_correlations(ranks(X[spread(len(X), _SAMPLE)])) > 0.9999, 1).any(axis=0)
    Z = ranks(X[:, ~restated], task, dither=True)
    known = np.count_nonzero(~np.isnan(Z), axis=1)
    rows, groups = np.flatnonzero(known >= max(3, np.median(known) / 2)), np.arange(len(X))
    Z = np.nan_to_num(Z[rows])
    if not _has_repeats(Z):
        return Duplicates(groups)
    found, is_sharp = _clusters(Z)
    _, first, sizes = np.unique(found, return_index=True, return_counts=True)
    groups[rows] = rows[first[found]]
    is_tangled = sizes.max() > min(3 * _MOST_REPEATS, len(Z) / 4)
    return Duplicates(groups, is_tangled or not is_sharp or _has_repeats(Z[first]))


def may_have_duplicates(X: Floats) -> bool:
    """A far quicker look than `find_duplicates`, which errs toward yes."""
    X = X[:, spread(X.shape[1], MOST_COLUMNS // 2)]
    return len(X) < 5 * _FEWEST_ROWS or _identical(X).max() + 1 < len(X) or _may_have_repeats(X)


def find_duplicates(X: Floats, task: Ints | None = None) -> Duplicates:
    """The rows of `X` (rows, features) that are copies or near-copies of each other. NaN is missing.

    With `task`, differences between tasks are ignored. A record that was copied into several tasks is one group.
    Near-copies are found only in a table where they are common.
    """
    X = np.asarray(X, dtype=float)
    if not X.size:
        return Duplicates(np.arange(len(X)))
    kind = _identical(X)
    _, first, copies = np.unique(kind, return_index=True, return_counts=True)
    if len(first) < 3:
        return Duplicates(np.arange(len(X)))
    columns = spread(X.shape[1], min(MOST_COLUMNS, max(_MOST_CELLS // len(first), 16)))
    distinct = np.asfortranarray(X[np.ix_(first, columns)])
    near = _near_copies(distinct, None if task is None else task[first])
    together = np.bincount(near.groups)[near.groups] > 1
    together[_true_copies(distinct, copies)] = True
    groups = np.where(together[kind], near.groups[kind], -1 - np.arange(len(X)))
    return Duplicates(pd.factorize(groups)[0], near.unresolved)


def duplicate_groups(X: Floats, task: Ints | None = None) -> Ints:
    """A number for each row, from 0, that its copies and near-copies share. See `find_duplicates`."""
    return find_duplicates(X, task).groups
