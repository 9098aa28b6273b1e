"""The front page: one fit, redrawn as the sliders move."""

import streamlit as st

from fmlada.ui import controls, explore, live, state

controls.study_picker()
parts = live.follow(explore.view)
controls.settings_picker()

left, right = st.columns([2, 3])
with left:
    live.show(parts["weights"])
    live.show(parts["iteration"])
with right:
    objective, auc = st.columns([11, 10])
    with objective:
        live.show(parts["objective"])
    live.show(parts["alignment"])
with auc:
    live.show(explore.auc_chart(state.choices()))
