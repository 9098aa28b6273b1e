"""The ledger of a run, simulated or real."""

import numpy as np
import pandas as pd
import streamlit as st

from fmlada._utils.typing import Floats
from fmlada.federation.record import Record
from fmlada.federation.sent_log import MEANINGS
from fmlada.ui.core.widgets import Chart
from fmlada.ui.federation.figures import ledger_figure
from fmlada.ui.federation.frame import words
from fmlada.ui.federation.words import size

MOST_BYTES, MOST_SITES, MOST_ROUNDS = 5_000_000, 500, 2000


def sizes(record: Record) -> tuple[Floats, Floats]:
    """The bytes that the sites sent, and those that they received: both (rounds, sites)."""
    sent, received = np.array([(each.bytes_sent, each.bytes_received) for each in record.rounds], float).swapaxes(0, 1)
    return sent, received


def table(record: Record) -> pd.DataFrame:
    contents = [
        ", ".join(f"{name} ({' × '.join(map(str, shape)) or 1})" for name, shape in each.shapes.items())
        for each in record.rounds
    ]
    columns = {"Round": np.arange(len(contents)) + 1, "Request": [each.kind for each in record.rounds]}
    for site, sent, received in zip(record.sites, *(side.T for side in sizes(record)), strict=True):
        columns |= {f"From {site}": sent, f"To {site}": received}
    return pd.DataFrame(columns | {"Numbers in a reply": [each or "names and counts" for each in contents]})


def opened(data: bytes) -> Record:
    if len(data) > MOST_BYTES:
        raise ValueError(f"A record can have at most {MOST_BYTES // 10**6} MB. This is probably another kind of file.")
    record = Record.from_json(data)
    if len(record.sites) > MOST_SITES or len(record.rounds) > MOST_ROUNDS:
        raise ValueError(f"This page shows records of at most {MOST_SITES} sites and {MOST_ROUNDS:,} rounds.")
    texts = [record.solver, record.metric, *record.sites, *record.remarks]
    terms = [term for each in record.rounds for term in (each.kind, *each.shapes)]
    amounts = np.concatenate([np.ravel(sizes(record)), [each.seconds for each in record.rounds], record.patients])
    broken_text = any("\ud800" <= letter <= "\udfff" for letter in "".join(texts))  # JSON allows half a character.
    odd_names = len(set(record.sites)) < len(record.sites) or not all(map(str.isidentifier, terms))
    if broken_text or odd_names or not np.all((amounts >= 0) & (amounts < 1e15)):
        raise ValueError("This record is damaged: it has names or amounts that no run would write.")
    return record


def grades(record: Record) -> Floats:
    """Each site's value, low and high; NaN if it was not scored."""
    return np.array([[each.value, each.low, each.high] if each else [np.nan] * 3 for each in record.grades], float)


def chart(record: Record, height: str, now: int | None = None) -> Chart:
    sent, received = sizes(record)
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
        st.dataframe(table(record), hide_index=True)
        names = dict.fromkeys(name for each in record.rounds for name in each.shapes if name in MEANINGS)
        words("What the names mean", *(f"{name}: {MEANINGS[name]}" for name in names))
