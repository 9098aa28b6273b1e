"""With labels shuffled by subject, is every method at chance? On the simulation of 48 people with 36 rows each.

Arguments, if any, are the methods to try.
"""

import sys
from dataclasses import replace

import numpy as np

from fmlada._utils.parallel import one_blas_thread
from fmlada.baselines import METHODS
from fmlada.data.simulations import simulate_eye_tracking
from fmlada.data.study import shuffled
from fmlada.model_selection.nested import (
    SHUFFLE_FOLDS,
    SHUFFLES,
    chance_check,
    nested,
    outer_folds,
    score_when_shuffled,
)

study = simulate_eye_tracking()


def split_by_row(draw: int) -> float:
    control = replace(shuffled(study, draw), subject=np.arange(len(study.y)))
    held_out = nested(control, METHODS["fmlada"], fold=outer_folds(control, SHUFFLE_FOLDS))
    return control.tally(held_out.scores, held_out.fold).mean[0]


print("| method | mean AUC | standard error | at chance |\n|---|--:|--:|---|")
with one_blas_thread():
    for key in [*(sys.argv[1:] or METHODS), "fmlada, wrongly split by row"]:
        aucs = [
            score_when_shuffled(study, METHODS[key], draw) if key in METHODS else split_by_row(draw)
            for draw in range(SHUFFLES)
        ]
        mean, error, at_chance = chance_check(aucs)
        print(f"| {key} | {mean:.3f} | {error:.3f} | {'yes' if at_chance else 'no'} |", flush=True)
