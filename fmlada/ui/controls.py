"""The controls that pages share: which study, and which settings."""

from dataclasses import replace
from html import escape
from typing import Any

import numpy as np
import streamlit as st

from fmlada.data.study import Study
from fmlada.settings import AS_PUBLISHED, Settings
from fmlada.ui import live, options, results, state
from fmlada.ui.explore import lam_slider
from fmlada.ui.options import Menu
from fmlada.ui.parts import Slider


def menu(option: Menu, as_buttons: bool = False) -> None:
    key = f"menu_{option.key}"
    st.session_state[key] = state.choices()[option]
    widget: dict[str, Any] = {
        "key": key,
        "help": option.help,
        "on_change": lambda: state.put(option, st.session_state[key]),
    }
    if as_buttons:
        st.segmented_control(
            option.label,
            list(option.names),
            format_func=option.names.__getitem__,
            required=True,
            width="stretch",
            **widget,
        )
    else:
        st.selectbox(option.label, list(option.names), format_func=option.names.__getitem__, **widget)


def study_picker() -> Study:
    """The choice of data in the sidebar, and what it is at the top of the page."""
    with st.sidebar:
        offered = {
            key: name for key, name in options.DATA.names.items() if key != options.UPLOAD or state.choices().upload
        }
        menu(replace(options.DATA, names=offered))
    study = results.study_of(state.choices())
    assert study.about
    kind = "simulated" if study.about.simulated else "real"
    subjects = len(np.unique(study.subject))
    size = f"{subjects:,} subjects · {len(study.features):,} features · {len(study.tasks)} tasks"
    st.html(
        f"<div class='fm-study'><h2>{escape(study.about.title)}</h2><span class='fm-badge fm-{kind}'>{kind}</span>"
        f"<small>{size}</small><p>{escape(study.about.description)} "
        f"<small>Source: {escape(study.about.source)}.</small></p></div>"
    )
    if state.choices()[options.DATA] == "dials":
        columns = st.container(key="dials").columns(len(options.SIMULATION))
        for column, dial in zip(columns, options.SIMULATION, strict=True):
            with column:
                live.show(Slider(dial))
    return study


def _presets(now: Settings) -> None:
    presets = {
        "Recommended": (Settings(), "The package's defaults."),
        "As published": (
            replace(AS_PUBLISHED, p=now.p, lam_ratio=now.lam_ratio),
            "The paper as we read it: IRLS with full rotation, no sharing and no alignment, stopped after 10 "
            "iterations. Left to converge, it keeps one feature whatever λ is.",
        ),
    }
    for column, (name, (preset, help)) in zip(st.columns(2), presets.items(), strict=True):
        kind: Any = "primary" if preset == now else "secondary"
        column.button(name, help=help, type=kind, width="stretch", on_click=state.put_settings, args=(preset,))


def settings_picker() -> None:
    with st.sidebar:
        for slider in (
            Slider(options.P),
            lam_slider(state.choices()),
            Slider(options.SHARING),
            Slider(options.ROTATION),
        ):
            live.show(slider)
        menu(options.ALIGN, as_buttons=True)
        menu(options.SOLVER, as_buttons=True)
        live.show(Slider(options.MAX_ITER))
        _presets(state.choices().settings)
