"""A site's two operations on held-out rows: scoring a grid's cells, and assessing the model made of them."""

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.comparison.summary import resampled_scores
from fmlada.datafits.quadratic import score_spreads
from fmlada.federation.calibration import fit_slopes
from fmlada.federation.messages import FOLDS, ROW_SETS, Message
from fmlada.federation.site_rows import View
from fmlada.metrics.intervals import interval


def score(view: View, request: Message) -> dict[str, np.ndarray]:
    """`rules` is (row sets, cells, features). Each is tallied on the folds that its row set leaves out."""
    site_data, rules = view.site_data, request["rules"]
    spreads, (won, possible) = np.empty(rules.shape[:2]), np.zeros((2, len(rules), 2, rules.shape[1]))
    for number, cells in enumerate(rules):
        spreads[number] = score_spreads(view.row_set(number).columns, view.row_set(number).size, cells)
        left_out = ROW_SETS[number]
        if left_out and site_data.scored:
            rows = np.isin(site_data.fold, left_out)
            place = np.searchsorted(left_out, site_data.fold[rows])
            sums = site_data.study.take(rows).tally(view.scores(number, cells, rows), place)
            won[number, : len(left_out)], possible[number, : len(left_out)] = sums.won[..., 0], sums.possible[..., 0]
    return {"spreads": spreads, "won": won, "possible": possible[..., 0]}


def _held_out(view: View, rules: Floats) -> Floats:
    """Each row scored by the rule that left its fold out."""
    scores = np.empty(len(view.X))
    for k in range(FOLDS):
        rows = view.site_data.fold == k
        scores[rows] = view.scores(1 + k, rules[k], rows)
    return scores


def assess(view: View, request: Message) -> dict[str, np.ndarray]:
    """Calibrate `rules`, which are the model's and then each fold's; and grade `nested`, tuned without each fold."""
    site_data, found = view.site_data, dict[str, float]()
    if "rules" in request.arrays:
        rules = request["rules"]
        scores = _held_out(view, rules[1:]) if site_data.scored else view.scores(0, rules[0])
        fitted = fit_slopes(
            site_data.y, site_data.study.task, 1, scores, float(request["prior"]), float(request["freedom"])
        )
        found |= dict(zip(("slope", "offset", "precision"), np.array(fitted)[:, 0], strict=True))
    if "nested" in request.arrays:
        grade = [np.nan] * 5
        if site_data.scored:
            draws = resampled_scores(site_data.study, _held_out(view, request["nested"]), site_data.fold)[:, 0]
            spread, bias = float(np.nanstd(draws[1:])), float(np.nanmedian(draws[1:]) - draws[0])
            grade = [draws[0], *interval(draws, site_data.study.outcome.score_key), spread, bias]
        found |= dict(zip(("value", "low", "high", "standard_error", "bias"), grade, strict=True))
    return {name: np.array(value) for name, value in found.items()}
