"""What alignment does and does not do: to the sites, under the paper's rotation, and between the fitted models."""

import streamlit as st

from fmlada.settings import AS_PUBLISHED
from fmlada.ui import alignment_models, alignment_rotation, alignment_sites, controls, live, shell, state
from fmlada.ui.learn_options import MAPPING, SECTION
from fmlada.ui.parts import Part

LIMITS = """
**What alignment does not do**

Centring is the most striking change, yet it alters no prediction: each task has its own intercept.

It does not hide the site. A flexible classifier can still tell where a row came from.

CORAL mixes features, so a dropped row no longer means an unused measurement.
"""
ROTATION = f"""
**Why the training picture proves nothing**

The paper's Q turns each task's training scores toward their labels. At full strength it sorts any labels, even
shuffled ones. A new patient has no label, and so no Q.

These fits are IRLS, stopped after {AS_PUBLISHED.max_iter} iterations. That is the paper as we read it: our copy has
no equations.
"""


def stacks(*columns: list[Part]) -> None:
    for place, charts in zip(st.columns([8, 5]), columns, strict=True):
        with place:
            for chart in charts:
                live.show(chart)


st.html(shell.STATIC / "alignment.css")
controls.study_picker()
controls.menu(SECTION, as_buttons=True)
section = state.choices()[SECTION]
views = {"sites": alignment_sites.view, "rotation": alignment_rotation.view, "models": alignment_models.view}
with st.container(key="working"), st.spinner("Fitting", show_time=True):
    parts = live.follow(views[section])

if section == "sites":
    with st.sidebar:
        controls.menu(MAPPING, as_buttons=True)
        live.show(parts["feature"])
        st.markdown(LIMITS)
    stacks([parts["held_out"], parts["distribution"]], [parts["differences"], parts["aligned_score"]])
elif section == "rotation":
    with st.sidebar:
        live.show(parts["turn"])
        st.markdown(ROTATION)
    stacks([parts["turned_real"], parts["turned_shuffled"]], [parts["turned_score"]])
else:
    controls.settings_picker()
    stacks([parts["likeness"]], [parts["weights"]])
