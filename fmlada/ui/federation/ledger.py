"""The ledger of a run, simulated or real."""

import streamlit as st

from fmlada.federation.record import Record
from fmlada.federation.sent_log import MEANINGS
from fmlada.rehearsal import ledger
from fmlada.rehearsal.round_figures import ledger_figure
from fmlada.rehearsal.words import size
from fmlada.ui.federation.frame import words
from fmlada.ui.parts import Chart


def chart(record: Record, height: str, now: int | None = None) -> Chart:
    sent, received = ledger.sizes(record)
    return Chart(
        "ledger",
        ledger_figure(sent, received, now),
        "The ledger",
        "The size of all sites' messages in each round: their content, without the wrapping that a network adds.",
        f"The sites sent {size(sent[:now].sum())} and got {size(received[:now].sum())}{' so far' if now else ''}.",
        height,
        zoom=len(sent),
    )


def in_full(record: Record) -> None:
    with st.expander("The ledger in full: bytes from and to each site, and what was in them"):
        st.dataframe(ledger.table(record), hide_index=True)
        names = dict.fromkeys(name for each in record.rounds for name in each.shapes if name in MEANINGS)
        words("What the names mean", *(f"{name}: {MEANINGS[name]}" for name in names))
