"""The steps that have no slider."""

import streamlit as st

from fmlada._utils.markup import bullets, headed_bullets, tag
from fmlada._utils.text import truncated
from fmlada.data.study import Study
from fmlada.model_selection.stability import RESAMPLES
from fmlada.ui.clinic import figures as figures
from fmlada.ui.clinic import findings, hundred, setting
from fmlada.ui.clinic.evidence import STEADY, UNMEASURED, Evidence, strongest
from fmlada.ui.clinic.frame import say
from fmlada.ui.clinic.handout import handout
from fmlada.ui.clinic.sources import table_of
from fmlada.ui.clinic.words import Words, outcome_in_general
from fmlada.ui.core import live, state
from fmlada.ui.core.widgets import Chart

_MOST_MEASUREMENTS = 10


def _height(rows: int, each: float) -> str:
    """What is left of the screen, or more if the rows need it."""
    return f"max(var(--stage), {10 + each * rows}rem)"


def who(study: Study, words: Words) -> None:
    assert study.about
    say(setting.who(study, words), words.who)
    chart = Chart(
        "people",
        figures.people_figure(study, words),
        f"How many {words.people} have the outcome, in orange",
        "The outcome is what the model looks for. A short stretch of either colour leaves little to learn from.",
        f"Source: {truncated(study.about.source, 200)}.",
        _height(len(study.tasks), 2),
    )
    live.show(chart)


def privacy(study: Study, words: Words) -> None:
    say(setting.sharing(study, words))
    cards = {
        f"Stays at the {setting.holder(words)}": setting.what_stays(study, words),
        "Leaves →": setting.what_leaves(study, words),
        "← Comes back": setting.what_returns(words),
    }
    drawn = "".join(tag("section", tag("h3", title), bullets(items)) for title, items in cards.items())
    st.html(
        f"<div class='fm-cards'>{drawn}</div><div class='fm-points'>{headed_bullets(setting.PRIVACY_CAUTIONS)}</div>"
    )


def joining(study: Study, words: Words, evidence: Evidence) -> None:
    table = table_of(study, evidence)
    say(*findings.joining(study, words, table))
    chart = Chart(
        "joining",
        figures.joining_figure(study, table),
        f"Tested on {words.people} the model had never seen",
        "Statisticians call this score AUC, and the test nested cross-validation. Where a line on the right crosses "
        "zero, the study cannot tell which is better. About one such line in twenty misses zero by luck.",
        f"{findings.SCORE} Lines are 95% ranges. {findings.APPROACHES_EXPLAINED} "
        + findings.on_small_groups(study, words, table),
        _height(len(study.tasks) + 1, 2.7),
    )
    live.show(chart)


def measurements(study: Study, words: Words, evidence: Evidence) -> None:
    found = strongest(study, evidence.refits.weights)
    say(
        findings.what_matters(study, table_of(study, evidence), found),
        f"This is association, not cause. We rebuilt the model {RESAMPLES} times, each on a random half of the "
        f"{words.people}. A steady measurement pointed the same way at least {STEADY * RESAMPLES:.0f} times, for one "
        f"{words.group} or more.",
    )
    if not found:
        return
    shown = found[:_MOST_MEASUREMENTS]
    cut = f", in the first {figures.MOST_COLUMNS} {words.groups}" if len(study.tasks) > figures.MOST_COLUMNS else ""
    cross = " A cross means not measured there." if any(UNMEASURED in one.directions for one in shown) else ""
    chart = Chart(
        "measurements",
        figures.measurements_figure(study, shown),
        f"The strongest {len(shown)}, and which way they point{cut}",
        "Each direction holds with the other measurements kept the same. Related measurements take turns, so each can "
        "look unsteady. This is the best single model; the scores in other steps are from a blend of several.",
        f"When it is higher or present, {outcome_in_general(study)} is ▲ more likely or ▼ less likely. "
        f"A question mark means no steady direction, or too few {words.people} to tell. Grey bars are not steady."
        + cross,
        _height(len(shown), 1.6),
    )
    live.show(chart)


def limits(study: Study, words: Words, evidence: Evidence) -> None:
    found = strongest(study, evidence.refits.weights)
    page = handout(study, words, table_of(study, evidence), found, hundred.scenario(state.choices()))
    left, right = st.columns([4, 5], gap="medium")
    left.html(f"<div class='fm-points'>{headed_bullets(setting.limits(study, words))}</div>")
    with right, st.container(key="handout"):
        st.iframe(page, height=480)
        st.download_button("Download the one-page handout", page, "handout.html", "text/html", on_click="ignore")
