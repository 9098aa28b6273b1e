"""Cross-validate every cell of a method's grid, and make one model of the cells that do best."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fmlada.arrays import Floats, Ints
from fmlada.data.study import Study
from fmlada.evaluation.crossval import FOLDS, Candidates, held_out_scores
from fmlada.evaluation.metrics import Tally, standard_error, tally
from fmlada.fitting import Prepared, prepare
from fmlada.maths.problem import score_spreads, segments_of
from fmlada.model import Model
from fmlada.tuning.calibration import calibrate

FITS = FOLDS + 1  # How often a search calls `candidates`, and `tick`.
LEAST_ERROR = 0.002  # Folds that all score 1 do not make the choice certain.

Tick = Callable[[], None]  # Called before each fit. It may raise, to cancel.


def rescaled(cells: Floats, spreads: Floats) -> Floats:
    """Each rule over the spread of its training scores, which is (cells, tasks). Only then can cells be averaged."""
    # A task too small to vary has only shared weights, whose length serves instead.
    spreads = np.where(spreads > 0, spreads, np.sqrt(np.einsum("cjm,cjm->cm", cells, cells)))
    return cells / np.where(spreads > 0, spreads, 1.0)[:, None]


def standardised(prepared: Prepared, cells: Floats) -> Floats:
    """For classes, `rescaled`; a continuous outcome has a scale of its own."""
    if prepared.continuous:
        return cells
    sizes, segments = prepared.problem.sizes, segments_of(prepared.problem)
    spreads = [score_spreads(columns, sizes[m], cells[:, :, m]) for m, (columns, _) in enumerate(segments)]
    return rescaled(cells, np.column_stack(spreads) * np.sqrt(sizes.sum()))


def near_best(score: Floats, error: Floats) -> Floats:
    """Weights that fall by a factor e for each standard error below the best cell."""
    score = np.nan_to_num(score)
    typical = np.sqrt(np.mean(error[np.argsort(-score, kind="stable")[:10]] ** 2))
    weights = np.exp((score - score.max()) / max(typical, LEAST_ERROR))
    return weights / weights.sum()


@dataclass(frozen=True, eq=False)
class Search:
    prepared: Prepared  # All the rows.
    cells: Floats  # (cells, features, tasks), fitted on all the rows and `standardised`
    held_out: Floats  # (cells, rows)
    fold: Ints
    tally: Tally

    def weights_per_task(self) -> Floats:
        """(cells, tasks): `near_best` by each task's own scores."""
        pairs = zip(self.tally.per_task.T, standard_error(self.tally.per_fold).T, strict=True)
        return np.column_stack([near_best(score, error) for score, error in pairs])

    def model(self, study: Study, weights: Floats) -> Model:
        """Blend the cells, by one weight each or, for tasks that work alone, one per task.

        For classes, the blend's held-out scores calibrate it, so that the model's scores are log-odds.
        """
        alone = weights.ndim == 2
        weights = np.broadcast_to(weights.reshape(len(weights), -1), (len(weights), len(study.tasks)))
        G = np.einsum("cjm,cm->jm", self.cells, weights)
        if not study.classes:
            return self.prepared.model(G)
        blend = np.empty(len(study.y))
        for m, rows in enumerate(study.task_rows()):
            blend[rows] = weights[:, m] @ self.held_out[:, rows]
        slope, offset = calibrate(study, blend, alone)
        return self.prepared.model(G * slope, offset)


def search(
    study: Study, candidates: Candidates, align: str = "scale", tick: Tick = lambda: None, folds: int = FOLDS
) -> Search:
    final: list[tuple[Prepared, Floats]] = []

    def cells_of(prepared: Prepared) -> Floats:
        tick()
        return standardised(prepared, candidates(prepared))

    def fit_all_rows() -> None:
        prepared = prepare(study, align)
        final.append((prepared, cells_of(prepared)))

    held_out, fold = held_out_scores(study, align, cells_of, folds, fit_all_rows)
    return Search(*final[0], held_out, fold, tally(study, held_out, fold))
