"""Bring your own study: add files, confirm what the columns are, look it over, and use it."""

from functools import partial

import streamlit as st

from fmlada.ui import shell, state, upload_corrections, upload_files, upload_roles, upload_summary
from fmlada.ui.upload_summary import step

st.html(shell.STATIC / "upload.css")
draft = upload_files.draft()

if not draft.files:
    with st.container(key="prose"):
        st.header("Bring your own study", anchor=False)
        st.markdown("Add your files as they are. You will confirm what each column is before anything is fitted.")
        upload_files.picker()
        st.markdown(
            """
- **One table**, with a row for each record and a column for the site or other task.
- **A file or sheet for each site**, with the same columns.
- **Several tables that share an id**, such as a clinical sheet and FreeSurfer tables.
"""
        )
        st.caption(
            "CSV, TSV, Excel, Parquet, SPSS, Stata, SAS or MATLAB. "
            "Your files are held in memory for this browser tab alone, and no other visitor can see them."
        )
    st.stop()

left, right = st.columns(2)
with left:
    step("1. Add files")
    upload_files.picker()
    with st.spinner("Reading your files", show_time=True):
        now = draft.preview()
    upload_files.arrangement(now)
    if now.table and now.roles:
        step("2. Confirm the columns")
        upload_roles.outcome(now.table, now.roles)
        upload_roles.task_and_subject(now.table, now.roles)
        upload_roles.features(now.table, now.roles)
        asks_who = now.asks_for in ("subject_pattern", "subject_filled", "ids_per_site", "group_duplicates")
        with st.expander("Who is one person", expanded=asks_who):
            upload_roles.people(now.intake.roles if now.intake else now.roles)
    # With no table, the fault may lie in how the files are read or in a correction.
    needs_correcting = now.asks_for == "corrections" or bool(draft.tables and not now.table)
    with st.expander("Corrections", expanded=needs_correcting or "corrections" in draft.given):
        upload_corrections.editor(draft.tables, draft.corrections, partial(draft.give, "corrections"), "correction")
    with st.expander("Codes and file format", expanded=now.asks_for in ("categorical", "missing") or not draft.tables):
        if now.table and now.roles:
            upload_roles.codes(now.table, now.roles)
        upload_files.reading(draft.given, draft.give, "")
    upload_files.start_again()

with right.container(key="summary"):
    if now.error:
        step("A question first" if now.asks_for else "No study yet")
        upload_summary.stop(now.error)
        if now.asks_for == "allow_loss":
            st.button("Go on without those rows", on_click=draft.give, args=("allow_loss", True))
        elif now.asks_for == "task" and now.roles:
            st.button("It is not the site", on_click=draft.give, args=("task", now.roles.task))
        st.caption("The other pages still show the study that you had.")
    elif now.intake:
        step("3. Look it over")
        with st.container(horizontal=True, vertical_alignment="center"):
            upload_summary.headline(now.intake)
            if st.button("Use this study", type="primary"):
                st.session_state["intake"] = now.intake
                state.use_upload(now.intake.study)
                st.switch_page("pages/explore.py")
        upload_summary.rows(now.intake)
        upload_summary.warnings(now.intake)
        upload_summary.details(now.intake)
