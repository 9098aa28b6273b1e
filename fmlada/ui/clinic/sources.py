"""Where the story's results come from: files for the samples, and background work for any other study."""

from dataclasses import replace
from functools import cache
from typing import Any

import pandas as pd
import streamlit as st

from fmlada.data.samples import SAMPLES
from fmlada.data.study import Study
from fmlada.model_selection.grid import Grid
from fmlada.model_selection.stability import RESAMPLES
from fmlada.ui.clinic.evidence import APPROACHES, Evidence, load, refit_best
from fmlada.ui.compare import charts as compare
from fmlada.ui.core import job_specs, jobs, options
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.results import study_of
from fmlada.ui.core.waiting import wait_for

_stored = cache(load)
_REFITS = jobs.JobSpec(
    "refits", "the repeat runs", RESAMPLES, lambda study, tick: refit_best(study, jobs.results(study)[Grid()], tick)
)
_PIECES = [*map(job_specs.held_out, APPROACHES), job_specs.tuning(Grid()), _REFITS]
_LABELS = ("the test alone", "the test together", "the pooled test", "the choice of measurements", _REFITS.label)


def evidence_for(choices: Choices) -> Evidence | None:
    """None until it is all there. This makes no Streamlit call, so it also serves a slider being dragged."""
    if choices[options.DATA] in SAMPLES:
        return _stored(choices[options.DATA])
    done: dict[Any, Any] = jobs.results(study_of(choices))
    if any(piece.key not in done for piece in _PIECES):
        return None
    return Evidence({key: done[key] for key in APPROACHES}, done[_REFITS.key])


def compute(study: Study) -> None:
    """Start the work, and show its progress in plain words."""
    named = [replace(piece, label=label) for piece, label in zip(_PIECES, _LABELS, strict=True)]
    if len(jobs.run("clinic", study, named, "Test the model", at_once=True)) == len(named):
        st.rerun()  # It finished while the page was being drawn.


def table_of(study: Study, evidence: Evidence) -> pd.DataFrame:
    return wait_for(compare.table_of, study, evidence.held_out, options.THRESHOLD.default)
