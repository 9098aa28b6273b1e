"""The steps that have no slider."""

import streamlit as st

from fmlada._utils.markup import bullets, headed_bullets, tag
from fmlada._utils.text import truncated
from fmlada.data.study import Study
from fmlada.export.calculator import calculator_html
from fmlada.ui.clinic import figures as figures
from fmlada.ui.clinic import findings, setting
from fmlada.ui.clinic.frame import say
from fmlada.ui.clinic.handout import handout
from fmlada.ui.clinic.measurements import STEADY, UNMEASURED
from fmlada.ui.clinic.sources import measurements_of, newcomers_of, table_of
from fmlada.ui.clinic.words import Words, outcome_in_general
from fmlada.ui.core import live, state
from fmlada.ui.core.evidence import HALVES, Evidence, recommended_model
from fmlada.ui.core.waiting import wait_for
from fmlada.ui.core.widgets import Chart

_MOST_MEASUREMENTS = 10


def _height(rows: int, each: float) -> str:
    """What is left of the screen, or more if the rows need it."""
    return f"max(var(--stage), {10 + each * rows}rem)"


def _largest(study: Study, words: Words, most: int = figures.MOST_ROWS) -> str:
    """The end of a title, where not all tasks are drawn."""
    return f": the {most} largest of {len(study.tasks):,} {words.groups}" if len(study.tasks) > most else ""


def who(study: Study, words: Words) -> None:
    assert study.about
    say(setting.who(study, words), words.who)
    chart = Chart(
        "people",
        figures.people_figure(study, words),
        f"How many {words.people} have the outcome, in orange{_largest(study, words)}",
        "The outcome is what the model looks for. A short stretch of either colour leaves little to learn from.",
        f"Source: {truncated(study.about.source, 200)}.",
        _height(min(len(study.tasks), figures.MOST_ROWS), 2),
    )
    live.show(chart)


def privacy(study: Study, words: Words) -> None:
    say(setting.sharing(study, words))
    cards = {
        f"Stays at the {setting.holder(words)}": setting.what_stays(study, words),
        "Leaves, once →": wait_for(setting.what_leaves, study),
        "← Comes back": setting.what_returns(words),
    }
    drawn = "".join(tag("section", tag("h3", title), bullets(items)) for title, items in cards.items())
    st.html(
        f"<div class='fm-cards'>{drawn}</div><div class='fm-points'>{headed_bullets(setting.PRIVACY_CAUTIONS)}</div>"
    )


def joining(study: Study, words: Words, evidence: Evidence) -> None:
    table = wait_for(table_of, study, evidence)
    say(*findings.joining(study, words, table))
    chart = Chart(
        "joining",
        figures.joining_figure(study, table),
        f"Tested on {words.people} the model had never seen{_largest(study, words)}",
        "Statisticians call this score AUC, and the test nested cross-validation. Where a line on the right crosses "
        "zero, the study cannot tell which is better. About one such line in twenty misses zero by luck.",
        f"{findings.SCORE} Lines are 95% ranges. {findings.APPROACHES_EXPLAINED} "
        + findings.on_small_groups(study, words, table),
        _height(min(len(study.tasks), figures.MOST_ROWS) + 1, 2.7),
    )
    live.show(chart)


def newcomer(study: Study, words: Words, evidence: Evidence) -> None:
    if (newcomers := wait_for(newcomers_of, study, evidence)) is None:
        say(findings.why_not_sites(study, words))
        return
    members = wait_for(table_of, study, evidence)
    say(*findings.newcomer(study, words, members, newcomers))
    chart = Chart(
        "newcomer",
        figures.newcomer_figure(study, members, newcomers),
        f"Each {words.group} in turn, left out of the study{_largest(study, words)}",
        "Statisticians call this internal-external validation. The score asks only who is at more risk than whom, so "
        "it can be high while every risk is too low or too high. The right-hand side shows that.",
        f"A newcomer uses one overall rule, built without any of its {words.people}. Lines are 95% ranges. On the "
        "right, over 100 means that its risks were too low.",
        _height(min(len(study.tasks), figures.MOST_ROWS) + 1, 2.4),
    )
    live.show(chart)


def measurements(study: Study, words: Words, evidence: Evidence) -> None:
    found = wait_for(measurements_of, study, evidence)
    say(
        findings.what_matters(study, wait_for(table_of, study, evidence), found),
        f"This is association, not cause. We rebuilt the model {HALVES} times, each on a random half of the "
        f"{words.people}. A steady measurement pointed the same way at least {STEADY * HALVES:.0f} times, for one "
        f"{words.group} or more.",
    )
    if not found:
        return
    shown = found[:_MOST_MEASUREMENTS]
    cross = " A cross means not measured there." if any(UNMEASURED in one.directions for one in shown) else ""
    chart = Chart(
        "measurements",
        figures.measurements_figure(study, shown),
        f"The strongest {len(shown)}, and which way they point{_largest(study, words, figures.MOST_COLUMNS)}",
        "Each direction holds with the other measurements kept the same. Related measurements take turns, so each can "
        "look unsteady. This is the model that the other steps test. Of several categories, the strongest is shown.",
        f"When it is higher or present, {outcome_in_general(study)} is ▲ more likely or ▼ less likely. "
        f"A question mark means no steady direction, or too few {words.people} to tell. Grey bars are not steady."
        + cross,
        _height(len(shown), 1.6),
    )
    live.show(chart)


def patient(study: Study, words: Words) -> None:
    """What is typed stays in the browser."""
    page = calculator_html(wait_for(recommended_model, study), embedded=True, site_noun=words.group, study=study)
    with st.container(key="calculator"):
        st.iframe(page, height=560)


def limits(study: Study, words: Words, evidence: Evidence) -> None:
    page = wait_for(handout, state.choices(), words, evidence)
    left, right = st.columns([4, 5], gap="medium")
    left.html(f"<div class='fm-points'>{headed_bullets(setting.limits(study, words))}</div>")
    with right, st.container(key="handout"):
        st.iframe(page, height=480)
        st.download_button("Download the one-page handout", page, "handout.html", "text/html", on_click="ignore")
