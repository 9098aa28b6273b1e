"""What every step has around it: the choice of study, the question, and the way to the other steps."""

from html import escape

import streamlit as st

from fmlada._utils.markup import tag
from fmlada.data.study import Study
from fmlada.ui.clinic.options import SCENE
from fmlada.ui.clinic.setting import holder
from fmlada.ui.clinic.words import NOTICE, Words
from fmlada.ui.core import controls, shell, stepping


def sidebar() -> Study:
    st.html(shell.STATIC / "clinic.css")
    study = controls.data_menu()
    stepping.contents(SCENE)
    st.sidebar.html(f"<p class='fm-disclaimer'>{NOTICE}</p>")
    return study


def heading(study: Study, words: Words) -> None:
    assert study.about
    at = stepping.place(SCENE)
    questions = (
        f"Who are these {words.people}?" if words.human else f"What are these {words.people}?",
        f"What would leave each {holder(words)}?",
        "Does joining help us?",
        f"What if we had fewer {words.people}?",
        f"What about a {words.group} that was not in the study?",
        "Which measurements matter?",
        f"What happens to 100 {words.people}?",
        "What is one person's risk?" if words.human else "What does the model say of one?",
        "What are the limits?",
    )
    with st.container(
        horizontal=True,
        vertical_alignment="center",
    ):
        st.html(
            f"<div class='fm-scene'><p>Step {at + 1} of {len(SCENE.names)} · {escape(study.about.title)} "
            f"{controls.badge(study.about)}</p>{tag('h1', questions[at])}</div>"
        )
        stepping.previous_and_next(SCENE)


def say(answer: str, detail: str = "") -> None:
    st.html(f"<div class='fm-answer'>{tag('h2', answer)}{tag('p', detail)}</div>")
