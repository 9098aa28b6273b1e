"""What every step has around its charts: the contents, the question, and the way on."""

from html import escape

import streamlit as st

from fmlada.ui import state
from fmlada.ui.learn import ball, failures, penalties, recovery, sharing, solvers, threshold, together
from fmlada.ui.learn.step import Step
from fmlada.ui.learn_options import STEP

STEPS = {
    "penalties": penalties.STEP,
    "ball": ball.STEP,
    "threshold": threshold.STEP,
    "solvers": solvers.STEP,
    "recovery": recovery.STEP,
    "sharing": sharing.STEP,
    "failures": failures.STEP,
    "together": together.STEP,
}
_ORDER = list(STEPS)


def contents() -> Step:
    """List the steps in the sidebar, and return the present one."""
    now = state.choices()[STEP]
    with st.sidebar.container(key="contents"):
        for number, name in enumerate(_ORDER, 1):
            st.button(
                f"{number} · {STEP.names[name]}",
                type="primary" if name == now else "secondary",
                width="stretch",
                on_click=state.put,
                args=(STEP, name),
            )
    return STEPS[now]


def question(step: Step) -> None:
    badge = f"<span class='fm-badge fm-{step.data}'>{step.data}</span>" if step.data else ""
    st.html(
        f"<div class='fm-study fm-lesson'><h2>{escape(step.question)}</h2>{badge}<p>{escape(step.setting)}</p></div>"
    )


def notice(step: Step) -> None:
    st.html(f"<div class='fm-takeaway'><b>What to notice.</b> {escape(step.notice)}</div>")


def previous_and_next() -> None:
    place = _ORDER.index(state.choices()[STEP])
    for column, label, to in zip(st.columns(2), ("Previous", "Next"), (place - 1, place + 1), strict=True):
        column.button(
            label,
            type="primary" if to > place else "secondary",
            width="stretch",
            disabled=to not in range(len(_ORDER)),
            on_click=state.put,
            args=(STEP, _ORDER[to % len(_ORDER)]),
        )
