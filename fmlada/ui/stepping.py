"""The way through a page that comes in steps, which are the entries of a menu."""

import streamlit as st

from fmlada.ui import state
from fmlada.ui.options import Menu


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


def previous_and_next(steps: Menu) -> None:
    """Their keys are those that a presenter's clicker sends."""
    order, at = list(steps.names), place(steps)
    with st.container(key="onward", horizontal=True, horizontal_alignment="right", width="content"):
        for label, key, to in (("Previous", "PageUp", at - 1), ("Next", "PageDown", at + 1)):
            st.button(
                label,
                type="primary" if to > at else "secondary",
                key=f"turn_{key}",
                shortcut=key,
                disabled=to not in range(len(order)),
                on_click=state.put,
                args=(steps, order[to % len(order)]),
            )
