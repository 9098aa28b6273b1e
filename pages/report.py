"""Take the work away: one download for a paper, the model alone, and scores for new rows."""

import streamlit as st

from fmlada.ui.core import controls, options, shell
from fmlada.ui.data.summary import step
from fmlada.ui.report import download, scoring

st.html(shell.STATIC / "upload.css")
study = controls.study_picker()

with st.sidebar:
    ours = download.model_picker(study)
    methods = download.methods_picker(study)
    if study.classes:
        controls.menu(options.THRESHOLD, as_buttons=True)
    st.caption("p, λ and sharing are tuned within each fold, so the controls of the other pages play no part here.")

left, right = st.columns(2, border=True)
with left:
    step("Report and model")
    st.markdown(
        """
One zip file, with no patient's row in it:

- **A report** that opens offline, with the cohort, methods, results, figures and limits.
- **Tables** as CSV and LaTeX.
- **The model**: the evaluated procedure, fitted on all rows.
- **The command** that makes it all again.
"""
    )
    with st.container():
        model, finished = download.prepare(download.origin_of(study), methods, ours)
    download.downloads(model, finished)
    if finished:
        with st.expander("The command"):
            st.code(finished.command, language=None)

with right:
    step("Score new rows")
    scoring.score_new_rows(model)
