"""The last rounds: choose among the cells, calibrate the choice, and grade it on rows that had no say in it."""

from collections.abc import Sequence

import numpy as np

from fmlada._utils.typing import Bools, Floats
from fmlada.federation.calibration import OWN_FREEDOM, SHARED_FREEDOM, common_slope
from fmlada.federation.link import Link
from fmlada.federation.messages import FOLDS, ROW_SETS, Message, stacked
from fmlada.federation.record import Grade
from fmlada.federation.sufficient_statistics import SufficientStatistics
from fmlada.metrics.scores import Tally
from fmlada.model_selection.grid import Grid
from fmlada.model_selection.results import CVResults

_NO_FREEDOM = 1e-6  # A site that is not scored has only training scores, which would flatter its own slope.
_USUAL_SLOPE = 1.0  # If no site is scored.


def nonzero_scales(candidates: Floats, spreads: Floats) -> Floats:
    """Candidates can be averaged only once each rule is divided by the spread of its training scores."""
    # A task too small to vary has only shared weights, whose length serves instead.
    spreads = np.where(spreads > 0, spreads, np.sqrt(np.einsum("cjm,cjm->cm", candidates, candidates)))
    return np.where(spreads > 0, spreads, 1.0)


class Scores:
    """The sites' tallies of every cell. `cells` is (row sets, cells, features, sites)."""

    def __init__(self, link: Link, row_sets: Sequence[SufficientStatistics], cells: Floats) -> None:
        replies = link.ask("score", {"rules": cells * np.array([each.unit for each in row_sets])[:, None]})
        self._won, self._possible, self._spreads = (stacked(replies, name) for name in ("won", "possible", "spreads"))
        self._continuous = row_sets[0].outcome.has_units

    def tally(self, unseen: tuple[int, ...] = ()) -> Tally:
        """Cross-validation among the folds that are not `unseen`. Neither a fit nor a score has touched those."""
        pairs = [(tuple(sorted((k, *unseen))), k) for k in range(FOLDS) if k not in unseen]
        places = tuple(np.transpose([(ROW_SETS.index(left_out), left_out.index(k)) for left_out, k in pairs]))
        won = self._won[places]
        return Tally(won, np.broadcast_to(self._possible[places][:, None], won.shape))

    def blend(self, number: int, cells: Floats, weights: Floats) -> Floats:
        """One G of a row set's cells."""
        scales = 1.0 if self._continuous else nonzero_scales(cells, self._spreads[number])[:, None]
        return np.tensordot(weights, cells / scales, 1)

    def nested(self, cells: Floats, grid: Grid, results: CVResults, select: str, chance: float) -> Floats:
        """For each fold, the G that tuning gives without it. With a single cell there was nothing to choose."""
        blends = []
        for k, own in enumerate(cells[1 : 1 + FOLDS]):
            inner = CVResults.of(self.tally((k,)), own, results.converged, grid.settings) if len(own) > 1 else results
            blends.append(self.blend(1 + k, own, grid.weights(inner, select, chance)))
        return np.array(blends)


def _grades(replies: dict[str, Message]) -> tuple[list[Grade | None], Grade | None]:
    value, low, high, error = (stacked(replies, name) for name in ("value", "low", "high", "standard_error"))
    known = np.isfinite(value + low + high + error)
    grades = [Grade(*map(float, row)) if ok else None for ok, *row in zip(known, value, low, high, strict=True)]
    if not known.any():
        return grades, None
    mean, reach = float(value[known].mean()), float(1.96 * np.linalg.norm(error[known]) / known.sum())
    # As in `interval`: over many small sites, the bias of R^2 outweighs its spread.
    bias = float(stacked(replies, "bias")[known].mean())
    return grades, Grade(mean, mean - reach - max(bias, 0.0), min(mean + reach - min(bias, 0.0), 1.0))


def assess(
    link: Link, rules: Floats | None, nested: Floats, scored: Bools
) -> tuple[Floats, Floats | None, list[Grade | None], Grade | None]:
    """Slopes, offsets, and the grades of each site and their mean. `rules` is None for a continuous outcome."""
    if rules is None:
        return np.ones(len(scored)), None, *_grades(link.ask("assess", {"nested": nested}))
    own = link.ask("assess", {"rules": rules, "freedom": np.full(len(scored), OWN_FREEDOM)}, {"prior": np.array(0.0)})
    slope, precision = stacked(own, "slope")[scored], stacked(own, "precision")[scored]
    prior = np.array(common_slope(slope, precision) if scored.any() else _USUAL_SLOPE)
    freedom = np.where(scored, SHARED_FREEDOM, _NO_FREEDOM)
    replies = link.ask("assess", {"rules": rules, "freedom": freedom, "nested": nested}, {"prior": prior})
    return stacked(replies, "slope"), stacked(replies, "offset"), *_grades(replies)
