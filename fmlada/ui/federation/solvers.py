"""Our three solvers, by rounds and by bytes."""

import streamlit as st

from fmlada.arrays import Floats
from fmlada.data.study import Study
from fmlada.figures.federation import bytes_axis
from fmlada.figures.federation_races import gaps_figure
from fmlada.figures.style import axis
from fmlada.rehearsal.solver_race import CLOSE, EQUAL, MOST_IRLS_ITERATIONS, Course, arrival, gaps, solver_race
from fmlada.rehearsal.words import size
from fmlada.settings import Settings
from fmlada.ui import live, results
from fmlada.ui.cache import per_study
from fmlada.ui.choices import Choices
from fmlada.ui.federation import frame
from fmlada.ui.parts import Chart, Part

_NAMES = {"admm": "ADMM", "irls": "IRLS", "descent": "Descent"}
_LEGEND = {"admm": "ADMM, the default", "irls": "IRLS, the paper's", "descent": "Descent, X'X sent"}
_HEIGHT = "calc(var(--room) - 9.5rem)"


@per_study(8)
def _courses(study: Study, settings: Settings) -> dict[str, Course]:
    network = frame.network(study)
    opted_in = frame.replayed(study, settings, True) if network.may_opt_in else None
    return solver_race(network, settings, frame.replayed(study, settings, False), opted_in)


def _verdict(above: dict[str, Floats], spent: dict[str, list[str]]) -> str:
    places = {key: arrival(gap) for key, gap in above.items()}
    near = ", ".join(f"{_NAMES[key]} {spent[key][at]}" for key, at in places.items() if at is not None)
    far = [f"{_NAMES[key]} ends {100 * above[key][-1]:.2g}% above it." for key, at in places.items() if at is None]
    return " ".join([f"Within {CLOSE:.2%} of the best: {near}."] * bool(near) + far)


def view(choices: Choices) -> list[Part]:
    settings = frame.settings_of(choices)
    courses = _courses(results.study_of(choices), settings)
    above = gaps(courses)
    help = f"The best is the lowest objective that any of them reaches. Gaps under {EQUAL:g} are drawn at that level."

    def chart(cost: str, xaxis: dict[str, object], wording: dict[str, list[str]]) -> Chart:
        lines = {key: (_LEGEND[key], getattr(course, cost), above[key]) for key, course in courses.items()}
        title = f"Objective against {cost}"
        return Chart(
            f"by_{cost}", gaps_figure(lines, xaxis, CLOSE), title, help, _verdict(above, wording), _HEIGHT, settings
        )

    rounds = {key: [f"in round {number:.0f}" for number in course.rounds] for key, course in courses.items()}
    spent = {key: [f"after {size(number)}" for number in course.bytes] for key, course in courses.items()}
    return [
        chart("rounds", axis("round", rangemode="tozero"), rounds),
        chart("bytes", bytes_axis("bytes, both ways, all sites", type="log", dtick="D2"), spent),
    ]


def show(study: Study) -> None:
    parts = live.follow(view)
    with st.sidebar:
        frame.setting_sliders()
        st.caption("At p = 1 all three approach one minimum. Below it they may stop at different ones.")
        if not frame.network(study).may_opt_in:
            st.caption("Descent is left out, since not every site has the patients to send X'X.")
    with st.container(key="told"):
        frame.side_by_side(*parts.values())
    left, right = st.columns(2, gap="large")
    with left:
        frame.words(
            "What is run",
            "All three get the rows that the sites' rules leave, and one evaluator grades them.",
            "ADMM and Descent are the real protocol. IRLS is not part of it: it runs in one process, for at most "
            f"{MOST_IRLS_ITERATIONS} iterations, and its messages are counted as it would send them.",
        )
    with right:
        frame.words(
            "How bytes are counted",
            "8 for each number, for the one fit on all rows. The ledger is larger, since it also has the trial models.",
            "Without sharing, IRLS sends one vector each way. With sharing, each iteration takes a second round, in "
            "which every site sends a features × features table that gives its X'X away.",
        )
