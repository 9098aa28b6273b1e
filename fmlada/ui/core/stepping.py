"""The way through a page that comes in steps, which are the entries of a menu."""

import streamlit as st

from fmlada.ui.core import state
from fmlada.ui.core.options import Menu


def place(steps: Menu) -> int:
    """Of the present step, from 0."""
    return list(steps.names).index(state.choices()[steps])


def contents(steps: Menu) -> None:
    with st.sidebar.container(key="contents", gap=None):
        for at, (step, name) in enumerate(steps.names.items()):
            st.button(
                f"{at + 1} · {name}",
                type="primary" if at == place(steps) else "tertiary",
                width="stretch",
                on_click=state.put,
                args=(steps, step),
            )


def _turn(steps: Menu, by: int) -> None:
    if (to := place(steps) + by) in range(len(steps.names)):
        state.put(steps, list(steps.names)[to])


def previous_and_next(steps: Menu) -> None:
    """Each is named for the key that a presenter's clicker sends, by which clicker.js presses it."""
    with st.container(key="onward", horizontal=True, horizontal_alignment="right", width="content"):
        for label, key, by in (("Previous", "PageUp", -1), ("Next", "PageDown", 1)):
            st.button(
                label,
                type="primary" if by > 0 else "secondary",
                key=f"turn_{key}",
                disabled=place(steps) + by not in range(len(steps.names)),
                on_click=_turn,
                args=(steps, by),
            )
