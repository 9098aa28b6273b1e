"""The slow results that the story rests on, and the files that hold them ready for the samples."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fmlada.arrays import Floats
from fmlada.comparison.nested import HeldOut
from fmlada.data.study import Study
from fmlada.home import HOME
from fmlada.settings import Settings
from fmlada.tuning.search import Tick
from fmlada.tuning.stability import resampled_weights
from fmlada.tuning.tuner import Tuning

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


def refit_best(study: Study, tuning: Tuning, tick: Tick = lambda: None) -> Refits:
    best = tuning.grid.settings[tuning.best]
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
