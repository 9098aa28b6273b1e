"""The compiled sums behind AUC and R^2.

A group is one task's rows in one fold, as in `Blocks`. `weights` is (versions, rows).
"""

import numpy as np

from fmlada._utils.jit import compiled
from fmlada._utils.typing import Bools, Floats, Ints


@compiled
def concordant(cases: Floats, controls: Floats) -> Floats:
    """For each version's sorted scores, the number of pairs in which the case scores higher. Ties count half."""
    counts = np.zeros(len(cases))
    for version in range(len(cases)):
        others, below, not_above, doubled = controls[version], 0, 0, 0
        for score in cases[version]:
            while not_above < len(others) and others[not_above] <= score:
                not_above += 1
            while below < not_above and others[below] < score:
                below += 1
            doubled += below + not_above
        counts[version] = doubled / 2
    return counts


@compiled
def weighted_pairs(ranked: Floats, is_case: Bools, weights: Floats, rows: Ints, starts: Ints) -> Floats:
    """(2, versions, groups): the weight of the concordant pairs, and of all case-control pairs.

    `ranked` and `is_case` are in the order of `rows`, in which each group's scores rise.
    """
    sums = np.zeros((2, len(weights), len(starts) - 1))
    for version in range(len(weights)):
        for group in range(len(starts) - 1):
            won = cases = below = tied_cases = tied_controls = 0.0
            end = starts[group + 1]
            for place in range(starts[group], end):
                weight = weights[version, rows[place]]
                tied_cases += weight * is_case[place]
                tied_controls += weight * (not is_case[place])
                if place + 1 == end or ranked[place + 1] != ranked[place]:
                    won += tied_cases * (below + tied_controls / 2)
                    cases, below, tied_cases, tied_controls = cases + tied_cases, below + tied_controls, 0.0, 0.0
            sums[0, version, group], sums[1, version, group] = won, cases * below
    return sums


@compiled
def squared_errors(scores: Floats, weights: Floats, y: Floats, rows: Ints, starts: Ints, folds: int) -> Floats:
    """(2, versions, groups): the squares about the task's mean that the scores explain, and all of them."""
    sums = np.zeros((2, max(len(scores), len(weights)), len(starts) - 1))
    for version in range(sums.shape[1]):
        s, w = scores[version % len(scores)], weights[version % len(weights)]
        for first in range(0, len(starts) - 1, folds):
            mean = _mean(y, w, rows[starts[first] : starts[first + folds]])
            for group in range(first, first + folds):
                spread = error = 0.0
                for i in rows[starts[group] : starts[group + 1]]:
                    spread += w[i] * (y[i] - mean) ** 2
                    error += w[i] * (y[i] - s[i]) ** 2
                sums[0, version, group], sums[1, version, group] = spread - error, spread
    return sums


@compiled
def _mean(y: Floats, w: Floats, rows: Ints) -> float:
    """Exact if the rows that have weight agree, so that a constant outcome has no spread at all."""
    count, total, lowest, highest = 0.0, 0.0, np.inf, -np.inf
    for i in rows:
        count += w[i]
        total += w[i] * y[i]
        lowest, highest = min(lowest, y[i] if w[i] else np.inf), max(highest, y[i] if w[i] else -np.inf)
    return min(max(total / count, lowest), highest) if count else 0.0
