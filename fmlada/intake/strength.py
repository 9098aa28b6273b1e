"""How well each column alone predicts an outcome. Arrays are (columns, rows), and NaN is missing."""

import numpy as np
import pandas as pd

from fmlada.arrays import Bools, Floats
from fmlada.intake import limits

ENOUGH = 8  # With fewer rows of a class, a perfect split can be chance.


def _correlation(values: Floats, y: Floats, present: Bools) -> Floats:
    count = present.sum(axis=1, keepdims=True)
    ours, theirs = (np.where(present, each, 0) for each in (values, y))
    ours, theirs = ((each - each.sum(axis=1, keepdims=True) / count) * present for each in (ours, theirs))
    return (ours * theirs).sum(axis=1) / (np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1))


def _auc(values: Floats, positive: Bools, cases: Floats, controls: Floats) -> Floats:
    ranks = pd.DataFrame(values).rank(axis=1).to_numpy()
    return (np.nansum(ranks[:, positive], axis=1) - cases * (cases + 1) / 2) / (cases * controls)


def reaches(values: Floats, y: Floats, level: float, continuous: bool) -> Bools:
    """Whether each column's AUC in the better direction, or its |correlation|, is at least `level`."""
    present, positive = ~np.isnan(values), y > 0
    with np.errstate(all="ignore"):
        if continuous:
            return (present.sum(axis=1) >= 2 * ENOUGH) & (np.abs(_correlation(values, y, present)) >= level)
        cases, controls = (present[:, side].sum(axis=1) * 1.0 for side in (positive, ~positive))
        # A low case and a high control are a pair out of order. Counting those spares ranking nearly every column.
        high = values > np.nansum(values, axis=1, keepdims=True) / (cases + controls)[:, None]
        of_cases, of_controls = high[:, positive].sum(axis=1) / cases, high[:, ~positive].sum(axis=1) / controls
        disorder = np.minimum((1 - of_cases) * of_controls, of_cases * (1 - of_controls))
    found = (np.minimum(cases, controls) >= ENOUGH) & (disorder <= 1 - level + 1e-9)
    if found.any():
        auc = _auc(values[found], positive, cases[found], controls[found])
        found[found.copy()] = np.maximum(auc, 1 - auc) >= level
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
