"""Open the record of a real run."""

from dataclasses import astuple
from html import escape

import numpy as np
import streamlit as st

from fmlada._utils.text import counted
from fmlada.federation.record import Record
from fmlada.figures.style import TEAL, axis, curve, plot
from fmlada.ui.core.widgets import Chart
from fmlada.ui.data.files import holder
from fmlada.ui.federation import frame, ledger
from fmlada.ui.federation.figures import sites_figure
from fmlada.ui.federation.traffic import size

MOST_BYTES, MOST_SITES, MOST_ROUNDS = 5_000_000, 500, 2000
_HEIGHT = "15rem"
_OLD = (
    "This run used the exchange of vectors, without noise. The record itself holds no patient, but patients can be "
    "rebuilt from the coordinator's folder study/rounds/, so delete that."
)
_HOW = """
`fmlada federate` runs the private protocol between real sites, and writes a record beside the model. To try it with
real processes on this computer, install the extra `federated`, and run:

```sh
fmlada federate demo visits.csv --task site --label diagnosis --out model.json
```

Then open `model.record.json` in the sidebar. A record holds the sites' names, sizes and budgets, the size of
each message, and any scores that sites chose to send. It holds no summary.
"""


def opened(data: bytes) -> Record:
    if len(data) > MOST_BYTES:
        raise ValueError(f"A record can have at most {MOST_BYTES // 10**6} MB. This is probably another kind of file.")
    record = Record.from_json(data)
    if len(record.sites) > MOST_SITES or len(record.rounds) > MOST_ROUNDS:
        raise ValueError(f"This page shows records of at most {MOST_SITES} sites and {MOST_ROUNDS:,} rounds.")
    terms = [term for each in record.rounds for term in (each.kind, *each.shapes)]
    text = "".join([record.solver, record.metric, *record.sites, *record.remarks, *terms])
    has_half_a_character = any("\ud800" <= letter <= "\udfff" for letter in text)  # JSON allows that.
    if has_half_a_character or len(set(record.sites)) < len(record.sites):
        raise ValueError("This record is damaged: it has names that no run would write.")
    return record


def _charts(record: Record) -> list[Chart]:
    """Sites keep their scores unless they choose to send them, and only a record of version 1 has an objective."""
    charts = []
    if any(record.grades):
        value, *ends = np.array([astuple(each) if each else [np.nan] * 3 for each in record.grades], float).T
        figure = sites_figure(record.sites, {"": value}, record.metric, ends=np.array(ends))
        help = "Each site graded the model on its own held-out patients. Bars are 95% intervals."
        mean = f"Mean held-out {record.metric}: {record.mean}." if record.mean else ""
        charts.append(Chart("grades", figure, "Results at each site", help, mean, _HEIGHT))
    if objective := {number: each.objective for number, each in enumerate(record.rounds, 1) if each.objective}:
        trace = curve(list(objective), list(objective.values()), TEAL) | {"mode": "lines+markers"}
        figure, end = plot([trace], axis("round"), axis()), f"It ends at {objective[max(objective)]:.6g}."
        charts.append(Chart("objective", figure, "Objective", "Of the model as each round began.", end, _HEIGHT))
    return charts


def _sites(record: Record) -> None:
    rows = []
    for m, (sent, received) in enumerate(ledger.bytes_by_site(record.rounds).T):
        budget = record.budgets[m] if record.budgets else None
        patients = f"{'about ' if budget else ''}{record.patients[m]:,}"
        grade = record.grades[m] or ("kept at the site" if record.budgets else "not scored")
        rows.append((record.sites[m], patients, str(budget or "no noise"), str(grade), size(sent), size(received)))
    frame.table(("Site", "Patients", "Budget", f"Held-out {record.metric} (95% interval)", "Sent", "Got"), rows)


def _keep(files: dict[str, bytes]) -> None:
    st.session_state.record_files = files


def show() -> None:
    files = st.session_state.get("record_files", {})
    with st.sidebar:
        holder("The record of a run", "record", files, _keep, max_upload_size=MOST_BYTES // 10**6)
    try:
        record = opened(*files.values()) if files else None
    except ValueError as fault:
        st.html(f"<div class='fm-notice fm-error'>{escape(str(fault))}</div>")
        record = None
    if not record:
        st.container(key="prose").markdown(_HOW)
        return
    counts = len(record.sites), record.features, record.cells, len(record.rounds)
    facts = " · ".join(map(counted, counts, ("site", "feature", "setting", "round")))
    facts += f" in {sum(each.seconds for each in record.rounds):,.1f} s · solved by {record.solver}"
    st.html(f"<div class='fm-words'>{escape(facts)}</div>")
    if not record.budgets:
        st.html(f"<div class='fm-notice fm-warning'>{_OLD}</div>")
    if charts := _charts(record):
        frame.side_by_side(*charts)
    _sites(record)
    frame.table(ledger.HEAD, ledger.rows(record), "fm-ledger")
    if record.remarks:
        frame.words(("Remarks of the run", record.remarks))
