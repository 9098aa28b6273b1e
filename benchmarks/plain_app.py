"""The Explore page as plain Streamlit would draw it: the same figures, by st.slider and st.plotly_chart."""

import runpy

import streamlit as st

from fmlada.home import HOME
from fmlada.ui.core import live, state, waiting
from fmlada.ui.core.widgets import Chart, Widget


def show(part: Widget) -> None:
    if isinstance(part, Chart):
        st.plotly_chart(part.figure, key=part.key, height=550 if part.key == "weights" else 260)
        return
    dial = part.dial
    ends = map(float, (dial.low, dial.high, min(state.choices()[dial], dial.high), dial.step))
    st.slider(dial.label, *ends, key=dial.key, on_change=lambda: state.put(dial, st.session_state[dial.key]))


live.show, live.follow = show, lambda view: {part.key: part for part in view(state.choices())}
st.set_page_config(layout="wide")
state.follow_url()
waiting.reserve_place()
runpy.run_path(str(HOME / "pages" / "explore.py"))
