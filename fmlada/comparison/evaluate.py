"""A whole comparison in one call, for Python and the command line."""

from collections.abc import Sequence

import pandas as pd

from fmlada.comparison.methods import methods_for
from fmlada.comparison.nested import THRESHOLDS, HeldOut, nested
from fmlada.comparison.summary import bootstrap, summarise
from fmlada.data.study import Study
from fmlada.evaluation.crossval import one_blas_thread
from fmlada.settings import check_choice
from fmlada.tuning.procedure import RECOMMENDED, Procedure
from fmlada.tuning.search import Tick


def evaluate(
    study: Study,
    methods: Sequence[str] | None,
    threshold: str,
    tick: Tick = lambda: None,
    procedure: Procedure = RECOMMENDED,
) -> tuple[dict[str, HeldOut], pd.DataFrame]:
    """Each method's held-out scores, and the table of results."""
    check_choice("threshold", threshold, THRESHOLDS)
    with one_blas_thread():
        held_out = {key: nested(study, key, tick, procedure=procedure) for key in methods_for(study, methods)}
        return held_out, summarise(study, {key: bootstrap(study, each, threshold) for key, each in held_out.items()})
