"""How well each column alone predicts an outcome, and how sure that is. Arrays are (columns, rows); NaN is missing."""

import numpy as np
import pandas as pd
from scipy.special import bdtr, fdtrc, ndtri

from fmlada._utils.typing import Bools, Floats, Ints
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


def _distance(values: Floats, positive: Bools) -> Floats:
    """Cohen's d, by the geometric mean of the two spreads: a dose that is 0 in every control lies very far."""
    cases, controls = values[:, positive], values[:, ~positive]
    spread = np.sqrt(np.nanstd(cases, axis=1) * np.nanstd(controls, axis=1))
    return np.asarray(np.abs(np.nanmean(cases, axis=1) - np.nanmean(controls, axis=1)) / np.maximum(spread, 1e-9))


def errors_above(values: Floats, y: Floats, level: float, continuous: bool) -> Floats:
    """By how many standard errors each column's AUC or |correlation| exceeds `level`."""
    present, positive = ~np.isnan(values), y > 0
    if continuous:
        found = np.sqrt(np.minimum(squared_correlation(values, y), 1 - 1e-9))
        return (np.arctanh(found) - np.arctanh(level)) * np.sqrt(np.maximum(present.sum(axis=1) - 3, 0))
    cases, controls = (present[:, side].sum(axis=1) for side in (positive, ~positive))
    found, pairs = np.abs(auc(values, positive) - 0.5) + 0.5, cases * controls
    # On the scale of Cohen's d, where the error hardly depends on the value. By the rule of three, a sample with
    # no pair out of order may come from a population with three.
    ours, theirs = (np.sqrt(2) * ndtri(each) for each in (np.minimum(found, 1 - 3 / np.maximum(pairs, 6)), level))
    if (apart := (found == 1) & (pairs > 0)).any():  # Ranks cannot show how far apart the classes lie.
        ours[apart] = np.maximum(ours[apart], _distance(values[apart], positive))
    cases, controls = np.maximum(cases, 1), np.maximum(controls, 1)
    return np.asarray((ours - theirs) / np.sqrt(1 / cases + 1 / controls + ours**2 / (2 * (cases + controls))))


def has_one_outcome(marked: Bools, positive: Bools, tests: int) -> Bools:
    """(2, sets of marked rows): whether all have one outcome beyond what a true predictor does, and beyond chance.

    A true predictor is taken to err among them about as often as it does among the other rows.
    """
    found, size = np.zeros((2, len(marked)), dtype=bool), marked.sum(axis=1)
    for side in (positive, ~positive):
        errors, by_chance = marked[:, ~side].sum(axis=1), 1 - side.mean()
        others_err = (side.sum() - size + errors) / np.maximum(len(side) - size, 1)
        usual = np.minimum(others_err, min(by_chance, _USUAL_ERRORS))
        is_pure = (errors <= size * min(by_chance, _USUAL_ERRORS) / 30) & (size >= ENOUGH)
        is_pure &= bdtr(errors, size, by_chance) < 10 * _UNLIKELY / tests
        found |= np.array([is_pure & (errors <= size * usual / 30) & (bdtr(errors, size, usual) < _UNLIKELY), is_pure])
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
