"""The Report page's second part: score new rows. Only the visitor's session holds their files."""

from collections.abc import Callable, Hashable
from typing import TypeVar

import streamlit as st

from fmlada.export import Predictor, predict
from fmlada.export.formats import to_csv
from fmlada.export.model_file import from_json
from fmlada.export.scoring import Scored, new_rows
from fmlada.intake import Table
from fmlada.intake.errors import counted
from fmlada.intake.names import SUBJECT, named
from fmlada.intake.table import SOURCE
from fmlada.ui import options, state
from fmlada.ui.upload_files import DECIMAL_MARKS
from fmlada.ui.upload_summary import notice

_PREVIEW_ROWS = 5

Read = TypeVar("Read")


def _once(name: str, source: Hashable, read: Callable[[], Read]) -> Read:
    """Read an upload once, and not at every change of a control."""
    if st.session_state.get(name, (None,))[0] != source:
        st.session_state[name] = source, read()
    return st.session_state[name][1]


def _model(own: Predictor | None) -> Predictor | None:
    ways = ["This study's model", "A model file"]
    if st.segmented_control("Score with", ways, default=ways[0], required=True) == ways[0]:
        if own is None:
            st.caption("Prepare the report first. That fits this study's model.")
        return own
    file = st.file_uploader("Model file", key="model_file")
    if file is None:
        return None
    predictor = _once("opened_model", file.file_id, lambda: from_json(file.getvalue(), file.name))
    st.text(predictor.description)
    return predictor


def _scores(predictor: Predictor, rows: Table) -> Scored:
    left, right = st.columns(2)
    column = predictor.encoding.task_column
    where = "As the file says" if column == SOURCE else f"From the column “{column}”"
    task = left.selectbox(
        "Task of these rows",
        predictor.encoding.tasks,
        index=None,
        placeholder=where if column else "Every task",
    )
    keep = right.multiselect(
        "Columns to copy", list(rows.columns), named(rows.columns, SUBJECT)[:1], placeholder="Such as an id"
    )
    return predict(predictor, rows, task, state.choices()[options.THRESHOLD], keep)


def _offer(scored: Scored) -> None:
    scores = scored.scores
    if scored.notes:
        notice("warning", [" ".join(scored.notes)])
    label = f"Download the scores of {counted(len(scores), 'row')}"
    st.download_button(label, lambda: to_csv(scores), "scores.csv", "text/csv", type="primary", on_click="ignore")
    # Not st.dataframe: its own download would not guard against formulas.
    preview = scores.head(_PREVIEW_ROWS).to_html(index=False, border=0, float_format="{:.3f}".format, na_rep="")
    st.html(f"<div class='fm-list fm-scores'>{preview}</div>")


def score_new_rows(own: Predictor | None) -> None:
    try:
        predictor = _model(own)
        files = st.file_uploader("New rows, with the same column names", accept_multiple_files=True, key="new_rows")
        if not files:
            st.session_state.pop("read_rows", None)
        elif predictor:
            with st.sidebar:
                mark = st.selectbox(
                    "Decimal mark of new rows", list(DECIMAL_MARKS), format_func=DECIMAL_MARKS.__getitem__
                )
            source = (mark, *(file.file_id for file in files))
            contents = ((file.name, file.getvalue()) for file in files)
            _offer(_scores(predictor, _once("read_rows", source, lambda: new_rows(contents, decimal=mark or None))))
    except ValueError as error:
        notice("error", [str(error)])
