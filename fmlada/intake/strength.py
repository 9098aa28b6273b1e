"""How well each column alone predicts an outcome, and how sure that is. Arrays are (columns, rows); NaN is missing."""

import numpy as np
import pandas as pd
from scipy.special import bdtr, fdtrc, ndtri

from fmlada.arrays import Bools, Floats, Ints
from fmlada.intake import limits

ENOUGH = 8  # With fewer rows of a class, a perfect split can be chance.
_UNLIKELY = 1e-3
_USUAL_ERRORS = 0.3  # Even a strong predictor is wrong about this share of the people who have one value.


def squared_correlation(values: Floats, y: Floats) -> Floats:
    present = ~np.isnan(values)
    count = np.maximum(present.sum(axis=1, keepdims=True), 1)
    ours, theirs = (np.where(present, each, 0) for each in (values, y))
    ours, theirs = ((each - each.sum(axis=1, keepdims=True) / count) * present for each in (ours, theirs))
    return (ours * theirs).sum(axis=1) ** 2 / np.maximum((ours**2).sum(axis=1) * (theirs**2).sum(axis=1), 1e-300)


def explained(codes: Ints, y: Floats) -> float:
    """The share of the outcome's variance that lies between categories; 0 if it could be chance."""
    counts, centred = np.bincount(codes), y - y.mean()
    share = np.sum(np.bincount(codes, centred) ** 2 / counts) / max(centred @ centred, 1e-300)
    between, within = len(counts) - 1, len(y) - len(counts)
    chance = fdtrc(between, within, share / max(1 - share, 1e-12) * within / between)
    return float(share) if chance < _UNLIKELY else 0.0


def auc(values: Floats, positive: Bools) -> Floats:
    ranks = pd.DataFrame(values).rank(axis=1).to_numpy()
    cases, controls = (np.sum(~np.isnan(values[:, side]), axis=1) for side in (positive, ~positive))
    return (np.nansum(ranks[:, positive], axis=1) - cases * (cases + 1) / 2) / np.maximum(cases * controls, 1)


def reaches(values: Floats, y: Floats, level: float, continuous: bool) -> Bools:
    """Whether each column's AUC in the better direction, or its |correlation|, is at least `level`."""
    present, positive = ~np.isnan(values), y > 0
    if continuous:
        return (present.sum(axis=1) >= 2 * ENOUGH) & (squared_correlation(values, y) >= level**2)
    with np.errstate(all="ignore"):
        cases, controls = (present[:, side].sum(axis=1) * 1.0 for side in (positive, ~positive))
        # A low case and a high control are a pair out of order. Counting those spares ranking nearly every column.
        high = values > np.nansum(values, axis=1, keepdims=True) / (cases + controls)[:, None]
        of_cases, of_controls = high[:, positive].sum(axis=1) / cases, high[:, ~positive].sum(axis=1) / controls
        disorder = np.minimum((1 - of_cases) * of_controls, of_cases * (1 - of_controls))
    found = (np.minimum(cases, controls) >= ENOUGH) & (disorder <= 1 - level + 1e-9)
    if found.any():
        found[found.copy()] = np.abs(auc(values[found], positive) - 0.5) + 0.5 >= level
    return found


def errors_above(values: Floats, y: Floats, level: float, continuous: bool) -> Floats:
    """By how many standard errors each column's AUC or |correlation| exceeds `level`."""
    present, positive = ~np.isnan(values), y > 0
    if continuous:
        found = np.sqrt(np.minimum(squared_correlation(values, y), 1 - 1e-9))
        return (np.arctanh(found) - np.arctanh(level)) * np.sqrt(np.maximum(present.sum(axis=1) - 3, 0))
    cases, controls = (np.maximum(present[:, side].sum(axis=1), 1) for side in (positive, ~positive))
    found = np.minimum(np.abs(auc(values, positive) - 0.5) + 0.5, 1 - 0.5 / (cases * controls))
    # On the scale of Cohen's d, where the error hardly depends on the value.
    ours, theirs = np.sqrt(2) * ndtri(found), np.sqrt(2) * ndtri(level)
    if (apart := found == 1 - 0.5 / (cases * controls)).any():  # Ranks cannot show how far apart the classes lie.
        sides = [values[apart][:, side] for side in (positive, ~positive)]
        means = [np.nansum(each, axis=1) / count[apart] for each, count in zip(sides, (cases, controls), strict=True)]
        squares = sum(np.nansum((each - mean[:, None]) ** 2, axis=1) for each, mean in zip(sides, means, strict=True))
        spread = np.sqrt(squares / np.maximum(cases + controls - 2, 1)[apart])
        ours[apart] = np.maximum(ours[apart], np.abs(means[0] - means[1]) / np.maximum(spread, 1e-9))
    return np.asarray((ours - theirs) / np.sqrt(1 / cases + 1 / controls + ours**2 / (2 * (cases + controls))))


def has_one_outcome(marked: Bools, positive: Bools, tests: int, lenient: bool) -> Bools:
    """For each set of marked rows: whether all have one outcome, where a true predictor would have exceptions.

    A true predictor is taken to err among them about as often as it does among the other rows. `lenient` asks only
    that chance be ruled out, in all of the `tests`.
    """
    found, size = np.zeros(len(marked), dtype=bool), marked.sum(axis=1)
    for side in (positive, ~positive):
        errors = marked[:, ~side].sum(axis=1)
        others_err = (side.sum() - size + errors) / np.maximum(len(side) - size, 1)
        expected = np.minimum(1 - side.mean(), 1 if lenient else np.minimum(others_err, _USUAL_ERRORS))
        is_pure = (errors <= size * expected / 30) & (size >= ENOUGH)
        beyond_chance = bdtr(errors, size, 1 - side.mean()) < 10 * _UNLIKELY / tests
        found |= is_pure & beyond_chance & (bdtr(errors, size, expected) < _UNLIKELY)
    return found


def with_codes_as_means(values: Floats, y: Floats) -> Floats:
    """Small whole numbers may stand for categories, in no order. Each becomes the mean outcome of its rows."""
    gaps, span = np.isnan(values), limits.CATEGORIES.most
    # With few rows to a category, the means would fit y by chance.
    most = np.minimum(span, (~gaps).sum(axis=1, keepdims=True) // ENOUGH)
    coded = (gaps | (values == np.round(values)) & (values >= 0) & (values < most)).all(axis=1)
    cells = np.nan_to_num(values[coded], nan=span).astype(int) + (span + 1) * np.arange(coded.sum())[:, None]
    totals = np.bincount(cells.ravel(), weights=np.tile(y, coded.sum()))
    scores = values.copy()
    scores[coded] = np.where(gaps[coded], np.nan, totals[cells] / np.bincount(cells.ravel())[cells])
    return scores
