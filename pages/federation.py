"""What passes between a coordinator and its sites: simulated in one process, or read from the record of a real run."""

import streamlit as st

from fmlada.ui.core import controls, shell, state
from fmlada.ui.federation import frame, methods, record, rounds, solvers
from fmlada.ui.federation.options import TOPIC

SIMULATION = (
    "<span class='fm-badge fm-simulated'>simulated federation</span>All sites run in one process, on this computer."
)
RECORD = (
    "<div class='fm-study'><h2>The record of a run</h2>"
    "<p>What the coordinator wrote down as the sites answered. Nothing is run again, and the figures are shown as the "
    "file has them.</p></div>"
)

st.html(shell.STATIC / "federation.css")
topic = state.choices()[TOPIC]
if topic == "record":
    st.html(shell.STATIC / "upload.css")
    st.html(RECORD)
    frame.sections("<span class='fm-badge fm-real'>not a simulation</span>Read from a file.")
    record.show()
else:
    study = controls.study_picker()
    frame.sections(SIMULATION)
    frame.require_sites(study)
    {"rounds": rounds.show, "solvers": solvers.show, "methods": methods.show}[topic](study)
