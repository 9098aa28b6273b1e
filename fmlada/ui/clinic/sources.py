"""Where the story's results come from."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from fmlada.baselines import OURS
from fmlada.data.study import Study
from fmlada.model_selection.grid import RECOMMENDED
from fmlada.ui.clinic.measurements import Measurement, strongest
from fmlada.ui.compare import charts as compare
from fmlada.ui.core import job_specs, jobs, options
from fmlada.ui.core.evidence import ON_HALVES, Evidence, recommended_model

_LABELS = (
    "the test together", "the test alone", "the pooled test", "the same tests again, as the answer may be close",
    "the test as a newcomer", "the model itself", ON_HALVES.label,
)  # fmt: skip


def is_complete(study: Study, evidence: Evidence) -> bool:
    return bool(evidence.held_out and evidence.halves is not None and (evidence.as_new or not study.tasks_are_sites))


def compute(study: Study) -> None:
    """Start the work, in the order of the steps, and show its progress in plain words."""
    as_new = job_specs.as_new_sites(study) if study.tasks_are_sites else None
    pieces = [*job_specs.evaluation(job_specs.JOINING), as_new, job_specs.tuning(RECOMMENDED.grid), ON_HALVES]
    named = [replace(piece, label=label) for piece, label in zip(pieces, _LABELS, strict=True) if piece]
    if len(jobs.run("clinic", study, named, "Test the model", at_once=True)) == len(named):
        st.rerun()  # It finished while the page was being drawn.


def table_of(study: Study, evidence: Evidence) -> pd.DataFrame:
    return compare.table_of(study, evidence.held_out, options.THRESHOLD.default)


def newcomers_of(study: Study, evidence: Evidence) -> pd.DataFrame | None:
    """The table of each site as if it were new."""
    return compare.table_of(study, {OURS: evidence.as_new}, options.THRESHOLD.default) if evidence.as_new else None


def measurements_of(study: Study, evidence: Evidence) -> list[Measurement]:
    assert evidence.halves is not None
    return strongest(study, recommended_model(study).G, evidence.halves)
