"""A ten-minute story for clinicians, in six steps and plain words."""

import streamlit as st

from fmlada.ui.clinic import frame, hundred, sources, steps
from fmlada.ui.clinic.options import SCENE
from fmlada.ui.clinic.words import words_for
from fmlada.ui.core import live, options, state

study, choices = frame.sidebar(), state.choices()
words, scene = words_for(choices[options.DATA], study), choices[SCENE]
evidence = sources.evidence_for(choices)  # Before the sliders' parts, which must not lag behind it.
parts = live.follow(hundred.view)

if not study.classes:
    frame.say(
        "This story needs a yes-or-no outcome, and your study's outcome is a number.",
        "Choose another outcome on the Data page, or another data set on the left.",
    )
    st.stop()

frame.heading(study, words)
with st.container(key="story"):
    if scene == "who":
        steps.who(study, words)
    elif scene == "privacy":
        steps.privacy(study, words)
    elif not evidence:
        frame.say(
            f"First the model must be tested on {words.people} it has never seen.", "This can take a few minutes."
        )
    elif scene == "joining":
        steps.joining(study, words, evidence)
    elif scene == "measurements":
        steps.measurements(study, words, evidence)
    elif scene == "hundred":
        hundred.show(study, parts)
    else:
        steps.limits(study, words, evidence)

# The work starts at any step, so that it runs while the first two are being told.
if not evidence:
    sources.compute(study)
