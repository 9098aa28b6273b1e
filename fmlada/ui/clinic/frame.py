"""What every step has around it: the choice of study, the question, and the way to the other steps."""

from html import escape

import streamlit as st

from fmlada.clinic.handout import tag
from fmlada.clinic.setting import holder
from fmlada.clinic.words import NOTICE, Words
from fmlada.data.study import Study
from fmlada.ui import controls, shell, state
from fmlada.ui.clinic_options import SCENE

_SCENES = list(SCENE.names)


def sidebar() -> Study:
    choices = state.choices()
    st.html(shell.STATIC / "clinic.css")
    study = controls.data_menu()
    with st.sidebar:
        with st.container(key="scenes", gap=None):
            for number, (scene, name) in enumerate(SCENE.names.items(), 1):
                look = "primary" if scene == choices[SCENE] else "tertiary"
                st.button(f"{number} · {name}", type=look, width="stretch", on_click=state.put, args=(SCENE, scene))  # type: ignore[arg-type]
        st.html(f"<p class='fm-disclaimer'>{NOTICE}</p>")
    return study


def heading(study: Study, words: Words) -> None:
    assert study.about
    at = _SCENES.index(state.choices()[SCENE])
    questions = (
        f"Who are these {words.people}?" if words.human else f"What are these {words.people}?",
        f"What would leave each {holder(words)}?",
        "Does joining help us?",
        "Which measurements matter?",
        f"What happens to 100 {words.people}?",
        "What are the limits?",
    )
    kind = "simulated" if study.about.simulated else "real"
    with st.container(horizontal=True, vertical_alignment="center", key="heading"):
        st.html(
            f"<div class='fm-scene'><p>Step {at + 1} of {len(_SCENES)} · {escape(study.about.title)} "
            f"<span class='fm-badge fm-{kind}'>{kind}</span></p>{tag('h1', questions[at])}</div>"
        )
        before, after = _SCENES[max(at - 1, 0)], _SCENES[min(at + 1, len(_SCENES) - 1)]
        st.button("Previous", disabled=before == _SCENES[at], on_click=state.put, args=(SCENE, before))
        st.button("Next", type="primary", disabled=after == _SCENES[at], on_click=state.put, args=(SCENE, after))


def say(answer: str, detail: str = "") -> None:
    st.html(f"<div class='fm-answer'>{tag('h2', answer)}{tag('p', detail)}</div>")
