"""Open the record of a real run."""

from html import escape

import numpy as np
import streamlit as st

from fmlada._utils.text import counted
from fmlada.federation.record import Record
from fmlada.ui.core import live
from fmlada.ui.core.widgets import Chart
from fmlada.ui.data.files import holder
from fmlada.ui.federation import frame
from fmlada.ui.federation.figures import sites_figure
from fmlada.ui.federation.traffic import size

MOST_BYTES, MOST_SITES, MOST_ROUNDS = 5_000_000, 500, 2000
_HOW = """
`fmlada federate` runs the private protocol between real sites, and writes a record beside the model. To try it with
real processes on this computer, install the extra `federated`, and run:

```sh
fmlada federate demo visits.csv --task site --label diagnosis --out model.json
```

Then open `model.record.json` in the sidebar. A record holds the sites' names and the sizes of their messages, and no
message's content.
"""


def opened(data: bytes) -> Record:
    if len(data) > MOST_BYTES:
        raise ValueError(f"A record can have at most {MOST_BYTES // 10**6} MB. This is probably another kind of file.")
    record = Record.from_json(data)
    if len(record.sites) > MOST_SITES or len(record.rounds) > MOST_ROUNDS:
        raise ValueError(f"This page shows records of at most {MOST_SITES} sites and {MOST_ROUNDS:,} rounds.")
    return record


def ledger(record: Record) -> None:
    """A row for each round, summed over the sites, so that it is no wider for many sites than for two."""
    rows = []
    for number, each in enumerate(record.rounds, 1):
        content = ", ".join(f"{name} ({' × '.join(map(str, shape)) or 1})" for name, shape in each.shapes.items())
        amounts = size(sum(each.bytes_sent)), size(sum(each.bytes_received)), f"{each.seconds:,.2f}"
        rows.append((f"{number} · {each.kind}", content or "names and counts", *amounts))
    sent, received = np.sum([(each.bytes_sent, each.bytes_received) for each in record.rounds], axis=(0, 2))
    rows.append(("Total", "", size(sent), size(received), f"{sum(each.seconds for each in record.rounds):,.2f}"))
    frame.table(("Round", "Numbers in a reply", "Sites sent", "Sites got", "Seconds"), rows, "fm-ledger")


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
    counts = len(record.sites), record.features, len(record.rounds)
    st.html(f"<div class='fm-words'>{' · '.join(map(counted, counts, ('site', 'feature', 'round')))}</div>")
    grades = np.array([[each.value, each.low, each.high] if each else [np.nan] * 3 for each in record.grades]).T
    figure = sites_figure(record.sites, {"": grades[0]}, record.metric, ends=grades[1:])
    live.show(Chart("grades", figure, "Results at each site", "Bars are 95% intervals.", height="15rem"))
    if record.remarks:
        frame.words(("Remarks of the run", record.remarks))
    ledger(record)
