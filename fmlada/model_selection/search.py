"""Cross-validate a method's candidates, and blend the good ones into one calibrated model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fmlada._utils.parallel import Tick, no_tick
from fmlada._utils.typing import Floats
from fmlada.data.study import Study
from fmlada.datafits.quadratic import Quadratic, score_spreads, segments_of
from fmlada.fitting import Prepared, prepare
from fmlada.metrics.scores import Tally
from fmlada.model import Model
from fmlada.model_selection.cross_validation import Candidates, held_out_scores
from fmlada.model_selection.folds import FOLDS

FITS = FOLDS + 1  # How often a search fits its candidates, and ticks.
_PRIOR_ROWS = 100


def scales_of(prepared: Prepared, candidates: Floats) -> Floats:
    """(candidates, tasks): the spread of each rule's training scores. Divided by it, rules can be averaged.

    A small task's spread is mostly chance, so it is partly pooled. Scores in the outcome's units stay as they are.
    """
    sizes, segments = prepared.sizes, segments_of(prepared.quadratic)
    if prepared.outcome.has_units:
        return np.ones((len(candidates), len(sizes)))
    roots = [score_spreads(columns, 1, candidates[:, :, m]) for m, (columns, _) in enumerate(segments)]
    squares = np.column_stack(roots) ** 2  # Summed over a task's rows, and divided by all rows.
    variances = (sizes.sum() * squares + _PRIOR_ROWS * squares.sum(axis=1, keepdims=True)) / (sizes + _PRIOR_ROWS)
    return np.sqrt(np.where(variances > 0, variances, 1.0))


@dataclass(frozen=True, eq=False)
class Search:
    prepared: Prepared  # All the rows.
    candidates: Floats  # (candidates, features, tasks), fitted on all the rows and divided by `scales`
    scales: Floats
    held_out: Floats  # (candidates, rows)
    tally: Tally

    def model(
        self, study: Study, weights: Floats, projection: Callable[[Quadratic, Floats], Floats] | None = None
    ) -> Model:
        """Blend the candidates, and calibrate the blend by its held-out scores. A `projection` makes it sparse."""
        G = np.tensordot(weights, self.candidates, 1)
        if projection:
            G = projection(self.prepared.quadratic, G)
        scores = weights.astype(self.held_out.dtype) @ self.held_out
        calibration = study.outcome.calibrate(study.y, study.task, scores.astype(float), self.prepared.case_mix(G))
        return self.prepared.calibrated_model(G, calibration)


def search(
    study: Study, fit_candidates: Candidates, align: str = "scale", tick: Tick = no_tick, folds: int = FOLDS
) -> Search:
    final: list[tuple[Prepared, Floats, Floats]] = []

    def scaled_candidates(prepared: Prepared) -> tuple[Floats, Floats]:
        tick()
        candidates = fit_candidates(prepared)
        scales = scales_of(prepared, candidates)
        return candidates / scales[:, None], scales

    def fit_all_rows() -> None:
        prepared = prepare(study, align)
        final.append((prepared, *scaled_candidates(prepared)))

    held_out, fold = held_out_scores(study, align, lambda rows: scaled_candidates(rows)[0], folds, fit_all_rows)
    return Search(*final[0], held_out, study.tally(held_out, fold))
