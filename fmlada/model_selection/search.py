"""Cross-validate a method's candidates, and blend the good ones into one calibrated model."""

from dataclasses import dataclass

import numpy as np

from fmlada._utils.parallel import Tick, no_tick
from fmlada._utils.typing import Floats
from fmlada.data.study import Study
from fmlada.datafits.quadratic import score_spreads, segments_of
from fmlada.fitting import Prepared, prepare
from fmlada.metrics.scores import Tally, standard_error
from fmlada.model import Model
from fmlada.model_selection.cross_validation import Candidates, held_out_scores
from fmlada.model_selection.folds import FOLDS
from fmlada.model_selection.results import near_best

FITS = FOLDS + 1  # How often a search fits its candidates, and ticks.


def nonzero_scales(candidates: Floats, spreads: Floats) -> Floats:
    """Candidates can be averaged only once each rule is divided by the spread of its training scores."""
    # A task too small to vary has only shared weights, whose length serves instead.
    spreads = np.where(spreads > 0, spreads, np.sqrt(np.einsum("cjm,cjm->cm", candidates, candidates)))
    return np.where(spreads > 0, spreads, 1.0)


def scales_of(prepared: Prepared, candidates: Floats) -> Floats:
    """(candidates, tasks): what to divide each rule by. Scores in the outcome's units have a scale of their own."""
    if prepared.outcome.has_units:
        return np.ones((len(candidates), len(prepared.sizes)))
    sizes, segments = prepared.sizes, segments_of(prepared.quadratic)
    spreads = [score_spreads(columns, sizes[m], candidates[:, :, m]) for m, (columns, _) in enumerate(segments)]
    return nonzero_scales(candidates, np.column_stack(spreads) * np.sqrt(sizes.sum()))


@dataclass(frozen=True, eq=False)
class Search:
    prepared: Prepared  # All the rows.
    candidates: Floats  # (candidates, features, tasks), fitted on all the rows and divided by `scales`
    scales: Floats
    held_out: Floats  # (candidates, rows)
    tally: Tally

    def weights_per_task(self) -> Floats:
        """(candidates, tasks): `near_best` by each task's own scores."""
        pairs = zip(self.tally.per_task.T, standard_error(self.tally.per_fold).T, strict=True)
        return np.column_stack([near_best(score, error) for score, error in pairs])

    def model(self, study: Study, weights: Floats) -> Model:
        """Blend the candidates, by one weight each or, for tasks that work alone, one per task.

        The blend's held-out scores calibrate it.
        """
        alone, tasks = weights.ndim == 2, len(study.tasks)
        weights = np.broadcast_to(weights.reshape(len(weights), -1), (len(weights), tasks))
        blend = np.empty(len(study.y))
        for m, rows in enumerate(study.task_rows()):
            blend[rows] = weights[:, m] @ self.held_out[:, rows]
        slope, offset = study.outcome.calibrate(study.y, study.task, tasks, blend, alone)
        return self.prepared.model(np.einsum("cjm,cm->jm", self.candidates, weights) * slope, offset)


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
