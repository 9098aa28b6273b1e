"""A ten-minute story for clinicians, in short steps and plain words."""

import streamlit as st

from fmlada.ui.clinic import frame, hundred, partners, sources, steps
from fmlada.ui.clinic.options import SCENE
from fmlada.ui.clinic.words import words_for
from fmlada.ui.core import live, options, state
from fmlada.ui.core.evidence import evidence_for

study, choices = frame.sidebar(), state.choices()
words, scene = words_for(choices[options.DATA], study), choices[SCENE]
evidence = evidence_for(choices)  # Before the sliders' parts, which must not lag behind it.
parts = live.follow(partners.view if scene == "partners" else hundred.view)

if not study.classes:
    frame.say(
        "This story needs a yes-or-no outcome, and your study's outcome is a number.",
        "Choose another outcome on the Data page, or another data set on the left.",
    )
    st.stop()

frame.heading(study, words)
complete = sources.is_complete(study, evidence)
with st.container(key="story"):
    if scene == "who":
        steps.who(study, words)
    elif scene == "privacy":
        steps.privacy(study, words)
    elif scene == "partners":
        partners.show(study, words, parts)
    elif scene == "patient":
        steps.patient(study, words)
    elif scene == "joining" and evidence.held_out:
        steps.joining(study, words, evidence)
    elif scene == "newcomer" and ((evidence.as_new and evidence.held_out) or not study.tasks_are_sites):
        steps.newcomer(study, words, evidence)
    elif scene == "hundred" and evidence.held_out:
        hundred.show(study, parts)
    elif not complete:
        frame.say(
            f"First the model must be tested on {words.people} it has never seen.",
            "This takes a few minutes, or much longer for a very large study.",
        )
    elif scene == "measurements":
        steps.measurements(study, words, evidence)
    else:
        steps.limits(study, words, evidence)

# The work starts at any step, so that it runs while the first two are being told.
if not complete:
    sources.compute(study)
