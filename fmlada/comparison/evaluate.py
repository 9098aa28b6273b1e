"""A whole comparison in one call."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np
import pandas as pd

from fmlada._utils.parallel import Tick, no_tick, one_blas_thread
from fmlada._utils.validation import check_choice
from fmlada.baselines import FAMILY, OURS, REFERENCES, method_named, methods_for
from fmlada.comparison.summary import bootstrap, summarise
from fmlada.data.study import Study
from fmlada.metrics.intervals import Draws
from fmlada.model import THRESHOLDS
from fmlada.model_selection.grid import RECOMMENDED, TunedFMLADA
from fmlada.model_selection.method import Method
from fmlada.model_selection.nested import HeldOut, nested, outer_folds, site_folds

REPEATS = 3
_BORDERLINE = (1.0, 3.5)  # Standard errors. Between these, other folds could turn a verdict.


def is_borderline(study: Study, draws: Mapping[str, Draws]) -> bool:
    """Whether FMLADA's verdict against one of the references might depend on the folds."""
    key = study.outcome.score_key
    for other in (other for other in REFERENCES if other in draws and OURS in draws):
        gap = study.mean_over_tasks(draws[OURS][key] - draws[other][key])
        error = np.nanstd(gap[1:]) if np.isfinite(gap[0]) else np.nan
        if _BORDERLINE[0] * error < abs(gap[0]) < _BORDERLINE[1] * error:
            return True
    return False


def with_repeats(study: Study, method: Method, first: HeldOut, seed: int = 0, tick: Tick = no_tick) -> HeldOut:
    folds = (outer_folds(study, seed=seed + repeat) for repeat in range(1, REPEATS))
    return replace(first, repeats=tuple(nested(study, method, tick, fold) for fold in folds))


def evaluate(
    study: Study,
    methods: Sequence[str] | None,
    threshold: str,
    tick: Tick = no_tick,
    ours: TunedFMLADA = RECOMMENDED,
    seed: int = 0,
    leave_site_out: bool = False,
) -> tuple[dict[str, HeldOut], pd.DataFrame]:
    """Each method's held-out scores, and the table of results. `ours` takes the place of the method fmlada."""
    check_choice("threshold", threshold, THRESHOLDS)
    if not isinstance(seed, Integral) or seed < 0:
        raise ValueError(f"seed must be a whole number from 0; got {seed!r}.")
    chosen = {key: method_named(key, ours) for key in methods_for(study, methods, ours)}
    if leave_site_out and not (chosen := {key: each for key, each in chosen.items() if each.serves_new_sites}):
        raise ValueError("A site that works alone has no rule before it has patients. Choose another method.")
    fold = site_folds(study, seed) if leave_site_out else outer_folds(study, seed=seed)
    with one_blas_thread():
        held_out = {key: nested(study, method, tick, fold, leave_site_out) for key, method in chosen.items()}
        draws = {key: bootstrap(study, each, threshold) for key, each in held_out.items()}
        if not leave_site_out and is_borderline(study, draws):
            for key in chosen.keys() & set(FAMILY):
                held_out[key] = with_repeats(study, chosen[key], held_out[key], seed, tick)
                draws[key] = bootstrap(study, held_out[key], threshold)
        return held_out, summarise(study, draws)
