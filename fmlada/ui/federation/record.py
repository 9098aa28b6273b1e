"""Open the record of a real run."""

from html import escape

import streamlit as st

from fmlada._utils.text import counted
from fmlada.federation.record import Record
from fmlada.figures.style import TEAL, axis, curve, plot
from fmlada.ui.core.widgets import Chart
from fmlada.ui.data.files import holder
from fmlada.ui.federation import frame, ledger, words
from fmlada.ui.federation.figures import grades_figure
from fmlada.ui.federation.ledger import MOST_BYTES, grades, opened, sizes

_HEIGHT = "max((var(--room) - 5rem) / 2, 15rem)"
_HOW = """
`fmlada federate` runs the same protocol between real sites, and writes a record beside the model. To try it with real
processes on this computer, install the extra `federated`, and run:

```sh
fmlada federate demo visits.csv --task site --label diagnosis --out model.json
```

Then open `model.record.json` in the sidebar. A record holds the sites' names, sizes, times and scores, and no
message's content.
"""


def _by_round(key: str, values: dict[int, float], title: str, help: str, subtitle: str, unit: str) -> Chart:
    trace = curve(list(values), list(values.values()), TEAL) | {"mode": "lines+markers", "marker": {"size": 4}}
    return Chart(key, plot([trace], axis("round"), axis(unit), showlegend=False), title, help, subtitle, _HEIGHT)


def _charts(record: Record) -> list[Chart]:
    rounds = dict(enumerate(record.rounds, 1))
    seconds = {number: each.seconds for number, each in rounds.items()}
    objective = {number: each.objective for number, each in rounds.items() if each.objective}
    charts = [
        Chart(
            "grades", grades_figure(record.sites, grades(record), record.metric), "Results at each site",
            "Each site graded the model on its own held-out patients. Bars are 95% intervals.",
            words.result(record), _HEIGHT,
        ),
        ledger.chart(record, _HEIGHT),
        _by_round(
            "seconds", seconds, "Time", "From the requests to the last reply, any waiting for a site included.",
            f"The rounds took {sum(seconds.values()):,.1f} s in all.", "seconds",
        ),
    ]  # fmt: skip
    if objective:
        help = "Of the model as each round began. It is recorded only while a single setting is being solved."
        charts.append(
            _by_round("objective", objective, "Objective", help, f"It ends at {objective[max(objective)]:.6g}.", "")
        )
    return charts


def _sites(record: Record) -> None:
    sent, received = (map(words.size, side.sum(axis=0)) for side in sizes(record))
    results = (str(grade) if grade else "not scored" for grade in record.grades)
    rows = zip(record.sites, map("{:,}".format, record.patients), results, sent, received, strict=True)
    frame.table(("Site", "Patients", f"Held-out {record.metric} (95% interval)", "Sent", "Got"), rows)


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
    counts = len(record.sites), sum(record.patients), record.features, record.cells, len(record.rounds)
    facts = " · ".join(map(counted, counts, ("site", "patient", "feature", "setting", "round")))
    st.html(f"<div class='fm-words'>{escape(f'{facts} · solved by {record.solver}')}</div>")
    charts = _charts(record)
    frame.side_by_side(*charts[:2])
    frame.side_by_side(*charts[2:])
    if record.remarks:
        frame.words("Remarks of the run", *record.remarks)
    _sites(record)
    ledger.in_full(record)
