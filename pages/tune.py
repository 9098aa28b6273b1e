"""Which settings? A map to click, and what the chosen ones keep."""

import streamlit as st

from fmlada.figures.tuning import cell_at
from fmlada.ui.core import controls, job_specs, jobs, live, state
from fmlada.ui.core.waiting import wait_for
from fmlada.ui.explore import recommended
from fmlada.ui.tune import charts as tune
from fmlada.ui.tune import pins

study = controls.study_picker()
parts = live.follow(tune.view)
controls.settings_picker(parts["lam_ratio"])
choices = state.choices()
grid = choices.grid

left, right = st.columns([3, 2])
with left:
    tuning = jobs.run("tune", study, [job_specs.tuning(grid)], "Score the grid", at_once=True).get(grid)
    if tuning:
        live.show(tune.map_chart(study, tuning, choices.settings), lambda x, y: state.put_settings(cell_at(grid, x, y)))
        with st.container(horizontal=True):
            for label, cell in (
                ("★ Use the best", tuning.results.best),
                ("◇ Use the sparsest", tuning.results.sparsest),
            ):
                st.button(label, on_click=state.put_settings, args=(grid.settings[cell],))
        for remark in tuning.results.remarks():
            st.info(remark)

if recommended.is_shown():
    with right:
        live.show(wait_for(recommended.model_chart, study, "var(--room)"))
    recommended.show_performance(study)
    st.stop()

with right:
    live.show(parts["weights"])
    pins.buttons()

with st.container():
    pins.show()

if tuning:
    for column, chart in zip(st.columns([3, 2]), wait_for(tune.line_charts, study, choices.settings), strict=True):
        with column:
            live.show(chart)
    live.show(wait_for(tune.stability_chart, study, choices.settings))
