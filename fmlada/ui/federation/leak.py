"""Why the paper's exchange is not enough: the patients that a coordinator can rebuild from it, and none with noise."""

from functools import lru_cache

import numpy as np
import streamlit as st

from fmlada._utils.typing import Bools, Floats
from fmlada.federation.simulation import plan_of, sites_of
from fmlada.figures.style import GREY, ORANGE, dots, plot
from fmlada.model_selection.folds import FOLDS
from fmlada.ui.core import live, state
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.widgets import Chart, Slider, Widget
from fmlada.ui.federation import frame
from fmlada.ui.federation.options import EPSILON, PATIENTS
from fmlada.ui.federation.reconstruction import (
    FLAGS,
    NUMBERS,
    guesses_from_exchange,
    guesses_from_summary,
    invented_study,
    rebuilt,
    true_rows,
)

_ACROSS, _LISTED = 20, 5
_HOW = (
    "The coordinator asks only what tuning needs: fits at several λ, on all rows and without each fold.",
    "Each reply is a linear equation in the site's X'X. A few dozen replies give X'X exactly.",
    "The X'X of all rows, less that without a fold, is the X'X of that fold's few patients.",
    "Every pattern of yes and no is tried against it. One that fits is a patient, and their numbers follow.",
)
_WHY = (
    f"This search needs a fold with no more than about {len(FLAGS) + 2} patients, or {FOLDS * (len(FLAGS) + 2)} at "
    "the site. Larger sites leak too: someone who knows all patients but one can work out that one.",
    "The private protocol sends no folds and no weights, only one summary with noise.",
    "One failed search proves little. The protection is the guarantee, which holds against any search.",
)


@lru_cache(32)
def _from_exchange(patients: int) -> Bools:
    study = invented_study(patients)
    return rebuilt(study, guesses_from_exchange(study))


def _from_summary(patients: int, epsilon: float) -> Bools:
    study = invented_study(patients)
    return rebuilt(study, guesses_from_summary(sites_of(study, plan_of(study), epsilon)))


def _chart(key: str, title: str, help: str, found: Bools) -> Chart:
    down, across = np.divmod(np.arange(len(found)), _ACROSS)
    traces = [
        dots(across[which], down[which], colour, name, symbol=symbol, size=14) | {"hoverinfo": "name"}
        for which, colour, name, symbol in (
            (found, ORANGE, "rebuilt", "circle"),
            (~found, GREY, "not", "circle-open"),
        )
    ]
    hidden = {"visible": False, "fixedrange": True}
    figure = plot(traces, hidden | {"range": [-1, _ACROSS]}, hidden | {"range": [PATIENTS.high / _ACROSS - 0.4, -0.6]})
    figure["layout"]["showlegend"] = False  # Its dots would pass for more patients.
    said = f"{found.sum()} of {len(found)} patients are rebuilt exactly, with their diagnosis."
    return Chart(key, figure, title, help, said, "15rem")


def view(choices: Choices) -> list[Widget]:
    patients, epsilon = int(choices[PATIENTS]), choices[EPSILON]
    return [
        _chart(
            "exchange", "From the exchange of vectors",
            "A dot is a patient, filled if every one of their values is rebuilt.", _from_exchange(patients),
        ),
        _chart(
            "private", f"From the private summary, ε = {epsilon:g}",
            "The same search, on all that the site sends in the real protocol.", _from_summary(patients, epsilon),
        ),
    ]  # fmt: skip


def _described(row: Floats) -> list[str]:
    numbers, flags = row[2 : 2 + len(NUMBERS)], row[2 + len(NUMBERS) :]
    known = ", ".join(name for name, flag in zip(FLAGS, flags, strict=True) if flag)
    return ["ill" if row[1] else "well", known or "none", *(f"{each:.0f}" for each in numbers)]


def show() -> None:
    parts, patients = live.follow(view), int(state.choices()[PATIENTS])
    with st.sidebar:
        live.show(Slider(PATIENTS))
        live.show(Slider(EPSILON))
    with st.container(key="verdicts"):
        frame.side_by_side(*parts.values())
    with st.container():
        if len(found := true_rows(invented_study(patients))[_from_exchange(patients)][:_LISTED]):
            head = "Rebuilt diagnosis", "Yes to", *NUMBERS
            frame.table(head, map(_described, found), "fm-prose")
    frame.words(("How it is done", _HOW), ("What to make of it", _WHY))
