"""The step with sliders: what happens to 100 people of one task."""

from dataclasses import replace

import streamlit as st

from fmlada.data.study import Study
from fmlada.ui.clinic import figures as figures
from fmlada.ui.clinic import findings
from fmlada.ui.clinic.decisions import Risks, tasks_with_both_outcomes
from fmlada.ui.clinic.frame import say
from fmlada.ui.clinic.options import FLAG_FROM, GROUP, PREVALENCE, SCENE
from fmlada.ui.clinic.scenario import Scenario
from fmlada.ui.clinic.sources import table_of
from fmlada.ui.clinic.words import short_names, words_for
from fmlada.ui.core import controls, live, options, state
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.evidence import evidence_for
from fmlada.ui.core.results import study_of
from fmlada.ui.core.widgets import Chart, Slider, Widget

_HALF = "calc(var(--screen) / 2 - 0.35rem)"


def scenario(choices: Choices) -> Scenario | None:
    """As the sliders are, or were left."""
    study, evidence = study_of(choices), evidence_for(choices)
    if not evidence.held_out or not study.classes or not (usable := tasks_with_both_outcomes(study)):
        return None
    task = choices[GROUP] - 1 if choices[GROUP] - 1 in usable else usable[0]
    words, risks = words_for(choices[options.DATA], study), Risks.of(study, evidence.held_out["fmlada"], task)
    threshold, cases = (choices[dial] or risks.percent_cases for dial in (FLAG_FROM, PREVALENCE))
    return Scenario(study, words, task, risks, threshold, cases)


def view(choices: Choices) -> list[Widget]:
    if choices[SCENE] != "hundred" or not (now := scenario(choices)):
        return []
    risks, table = now.risks, table_of(now.study, evidence_for(choices))
    return [
        Slider(replace(FLAG_FROM, default=risks.percent_cases)),
        Slider(replace(PREVALENCE, default=risks.percent_cases)),
        Chart(
            "hundred",
            figures.hundred_figure(now.counts, now.words.human),
            now.sentence,
            "The risks are those of the model built together, for records that it had never seen. The counts are "
            "rounded estimates.",
            f"Orange has the outcome; filled is flagged. {now.basis}",
            "calc(var(--screen) - 4.4rem)",
        ),
        Chart(
            "calibration",
            figures.calibration_figure(risks.calibration()),
            f"Can this {now.words.group}'s risks be believed?",
            "This is calibration. The records are sorted by predicted risk into equal bands, and lines are 95% ranges. "
            "A slope below 1 means that high risks were too high and low ones too low. It shows the study as it was, "
            "so the sliders do not change it.",
            findings.on_calibration(now.study, now.words, table, now.task),
            _HALF,
        ),
        Chart(
            "benefit",
            figures.benefit_figure(risks, now.threshold, now.cases),
            "Is the model worth following?",
            "Net benefit is the cases found per 100, less a charge for each false alarm. Flagging from 20% says that "
            "one find is worth four false alarms, so each costs a quarter. The highest line is the best policy.",
            findings.on_benefit(risks, now.threshold, now.cases),
            _HALF,
            zoom=now.cases,
        ),
    ]


def _back_to_study() -> None:
    for dial in (FLAG_FROM, PREVALENCE):
        state.put(dial, dial.default)


def show(study: Study, parts: dict[str, Widget]) -> None:
    if not (now := scenario(state.choices())):
        say("No group has both outcomes, so there is nothing to count.")
        return
    with st.sidebar:
        names = {task + 1: short_names(study.tasks)[task] for task in sorted(tasks_with_both_outcomes(study))}
        controls.task_menu(GROUP, now.words.group.capitalize(), names, now.task + 1)
        st.button("Reset the sliders", on_click=_back_to_study, width="stretch")
    left, right = st.columns([4, 3])
    with left:
        live.show(parts["hundred"])
        for column, dial in zip(st.columns(2), (FLAG_FROM, PREVALENCE), strict=True):
            with column:
                live.show(parts[dial.key])
    with right:
        live.show(parts["calibration"])
        live.show(parts["benefit"])
