"""The slow results that the story rests on, stored for the samples, and the measurements that they lean on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fmlada._utils.parallel import Tick, no_tick
from fmlada._utils.typing import Floats
from fmlada.data.study import Study
from fmlada.fitting import Settings
from fmlada.home import HOME
from fmlada.model_selection.grid import GridSearch
from fmlada.model_selection.nested import HeldOut
from fmlada.model_selection.stability import resampled_weights
from fmlada.ui.clinic.words import short_names

APPROACHES = {"local": "Alone", "fmlada": "Together", "pooled": "Pooled"}


@dataclass(frozen=True, eq=False)
class Refits:
    """The best cell of the grid, refitted on random halves of the subjects."""

    best: Settings
    weights: Floats  # (resamples, features, tasks)


@dataclass(frozen=True, eq=False)
class Evidence:
    held_out: dict[str, HeldOut]  # For each of `APPROACHES`.
    refits: Refits


def refit_best(study: Study, tuning: GridSearch, tick: Tick = no_tick) -> Refits:
    best = tuning.grid.settings[tuning.results.best]
    return Refits(best, resampled_weights(study, best, tick))


def _file(sample: str) -> Path:
    return HOME / "sample_data" / "evaluations" / f"{sample}.npz"


def save(sample: str, evidence: Evidence) -> None:
    """Single precision halves the files. Folds and base odds are the same for every approach."""
    shared, best = evidence.held_out["fmlada"], evidence.refits.best
    np.savez_compressed(
        _file(sample),
        fold=shared.fold,
        base_odds=shared.base_odds,
        scores=np.array([evidence.held_out[key].scores for key in APPROACHES], dtype=np.float32),
        best=[best.p, best.lam_ratio, best.sharing],
        weights=evidence.refits.weights.astype(np.float32),
    )


def load(sample: str) -> Evidence:
    with np.load(_file(sample)) as file:
        held_out = {
            key: HeldOut(file["fold"], scores, file["base_odds"], by_every_task=None)
            for key, scores in zip(APPROACHES, file["scores"].astype(float), strict=True)
        }
        return Evidence(held_out, Refits(Settings(*file["best"].tolist()), file["weights"].astype(float)))


STEADY = 0.9  # The share of refits that must agree.
FEW = 20  # With fewer of its rarer outcome, we claim nothing for a task: every resample reuses the same people.
UP, DOWN, UNSURE, UNMEASURED = "▲", "▼", "?", "×"


@dataclass(frozen=True)
class Measurement:
    feature: int
    name: str  # Short, and unlike that of any other feature.
    strength: float  # The mean size of its weights, as a share of the strongest measurement's.
    kept: int  # In how many refits.
    directions: tuple[str, ...]  # One mark for each task.

    @property
    def steady(self) -> bool:
        return UP in self.directions or DOWN in self.directions

    @property
    def direction(self) -> str:
        """In words, over the tasks where it is clear."""
        clear = frozenset(self.directions) & {UP, DOWN}
        if len(clear) == 2:
            return "more likely in some, less in others"
        return "more likely" if UP in clear else "less likely" if DOWN in clear else "unclear"


def strongest(study: Study, weights: Floats) -> list[Measurement]:
    """From `resampled_weights`: every measurement that any refit kept, strongest first."""
    # Sharing can give a task a weight for something that it never measured, and never uses.
    measured = np.column_stack([~np.isnan(study.X[rows]).all(axis=0) for rows in study.task_rows()])
    weights = weights * measured
    strength, kept = np.abs(weights).mean(axis=(0, 2)), np.count_nonzero(np.abs(weights).sum(axis=2), axis=0)
    few = study.class_counts().min(axis=1) < FEW
    marks = np.select(
        [~measured, few, (weights > 0).mean(axis=0) >= STEADY, (weights < 0).mean(axis=0) >= STEADY],
        [UNMEASURED, UNSURE, UP, DOWN],
        UNSURE,
    )
    names = short_names(study.features)
    return [
        Measurement(int(j), names[j], strength[j] / strength.max(), int(kept[j]), tuple(marks[j].tolist()))
        for j in np.argsort(-strength, kind="stable")
        if strength[j]
    ]
