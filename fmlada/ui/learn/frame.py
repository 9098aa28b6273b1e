"""What every step has around its charts: the question, and what to notice."""

from html import escape

import streamlit as st

from fmlada.ui.learn import ball, failures, penalties, recovery, sharing, solvers, threshold, together
from fmlada.ui.learn.step import Step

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


def question(step: Step) -> None:
    badge = f"<span class='fm-badge fm-{step.data}'>{step.data}</span>" if step.data else ""
    st.html(
        f"<div class='fm-study fm-lesson'><h2>{escape(step.question)}</h2>{badge}<p>{escape(step.setting)}</p></div>"
    )


def notice(step: Step) -> None:
    st.html(f"<div class='fm-takeaway'><b>What to notice.</b> {escape(step.notice)}</div>")
