"""What to know about a study before fitting it: leaks, constant features and tasks that cannot be scored."""

import numpy as np
from scipy.stats import rankdata

from fmlada.arrays import Bools, Floats, Ints
from fmlada.data.study import Study
from fmlada.intake import limits
from fmlada.intake.encoding import Encoding
from fmlada.intake.errors import listed

_SAMPLE = 4000  # Rows enough to see a leak.
_ENOUGH = 8  # With fewer rows of a class, a perfect split can be chance.
_GIVES_AWAY, _GAPS_GIVE_AWAY = 0.98, 0.85


def _strength(scores: Floats, y: Floats, continuous: bool) -> Floats:
    """For each column, on its rows that are not NaN: its AUC in the better direction, or its |correlation|."""
    present = ~np.isnan(scores)
    count = present.sum(axis=0)
    with np.errstate(all="ignore"):
        if continuous:
            ours, theirs = (np.where(present, each, 0) for each in (scores, y[:, None]))
            ours, theirs = ((each - each.sum(axis=0) / count) * present for each in (ours, theirs))
            spread = np.linalg.norm(ours, axis=0) * np.linalg.norm(theirs, axis=0)
            return np.where(count >= 2 * _ENOUGH, np.abs((ours * theirs).sum(axis=0)) / spread, 0)
        positives = present[y > 0].sum(axis=0)
        ranks = rankdata(np.where(present, scores, np.inf), axis=0) * present
        auc = (ranks[y > 0].sum(axis=0) - positives * (positives + 1) / 2) / (positives * (count - positives))
    return np.where(np.minimum(positives, count - positives) >= _ENOUGH, np.maximum(auc, 1 - auc), 0)


def _score_per_input(X: Floats, y: Floats, widths: Ints) -> Floats:
    """A number is its own score. A category, or a small whole number that may stand for one, scores its mean y."""
    starts = np.cumsum(widths) - widths
    scores = X[:, starts]
    for at in np.flatnonzero(widths > 1):
        scores[:, at] = X[:, starts[at] : starts[at] + widths[at]] @ np.arange(widths[at])
    gaps, span = np.isnan(scores), limits.CATEGORIES.most
    # With few rows to a category, the means would fit y by chance.
    most = np.minimum(span, (~gaps).sum(axis=0) // _ENOUGH)
    coded = (gaps | (scores == np.round(scores)) & (scores >= 0) & (scores < most)).all(axis=0)
    cells = np.nan_to_num(scores[:, coded], nan=span).astype(int) + (span + 1) * np.arange(coded.sum())
    totals = np.bincount(cells.ravel(), weights=np.repeat(y, coded.sum()))
    scores[:, coded] = totals[cells] / np.bincount(cells.ravel())[cells]
    return np.where(gaps, np.nan, scores)


def _gives_away(study: Study, rows: Ints, widths: Ints) -> Bools:
    """(2, inputs): whether its gaps, and whether its values, tell the outcome of these rows."""
    rows = np.random.default_rng(0).permutation(rows)[:_SAMPLE]
    y, continuous = study.y[rows], study.classes is None
    scores = _score_per_input(study.X[rows], y, widths)
    gappy = np.isnan(scores).any(axis=0)
    gaps = np.zeros(len(widths))
    gaps[gappy] = _strength(np.isnan(scores[:, gappy]).astype(float), y, continuous)
    return np.array([gaps >= _GAPS_GIVE_AWAY, _strength(scores, y, continuous) >= _GIVES_AWAY])


def leaks(study: Study, encoding: Encoding) -> dict[str, str]:
    """The raw columns that give the outcome away, each with how."""
    widths = np.array([len(each.features) for each in encoding.inputs])
    # One task may well have a perfect marker; a leak shows in most of them, or in all the rows together.
    found = np.mean([_gives_away(study, rows, widths) for rows in study.task_rows()], axis=0) > 0.5
    found |= _gives_away(study, np.arange(len(study.y)), widths)
    ways = ("Missing for one outcome far more than for the other", "Predicts the outcome almost perfectly")
    return {encoding.inputs[at].column: ways[way] for way, at in np.argwhere(found)}


def constant_features(study: Study) -> list[str]:
    """Lines for the log."""
    blocks = (study.X[rows] for rows in study.task_rows())
    lows, highs = np.array([(np.fmin.reduce(block), np.fmax.reduce(block)) for block in blocks]).swapaxes(0, 1)
    everywhere = ~(np.fmin.reduce(lows) < np.fmax.reduce(highs))
    places = {"every task": everywhere}
    places |= {
        f"“{task}”": ~(low < high) & ~everywhere for task, low, high in zip(study.tasks, lows, highs, strict=True)
    }
    return [
        f"Constant or empty in {place}: {listed(study.features[at] for at in np.flatnonzero(flat))}."
        for place, flat in places.items()
        if flat.any()
    ]


def weak_tasks(study: Study) -> list[str]:
    """Warnings."""
    flat = [task for task, rows in zip(study.tasks, study.task_rows(), strict=True) if np.ptp(study.y[rows]) == 0]
    return [f"The outcome never varies in {listed(flat)}, so scores such as AUC are undefined there."] if flat else []
