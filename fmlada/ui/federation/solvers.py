"""Our three solvers, by rounds and by bytes."""

from collections.abc import Callable

import streamlit as st

from fmlada.data.study import Study
from fmlada.figures.style import axis
from fmlada.rehearsal.race_figures import Lines, cost_axis, gaps_figure
from fmlada.rehearsal.solver_race import CLOSE, EQUAL, MOST_IRLS_ITERATIONS, Course, arrival, gaps, solver_race
from fmlada.rehearsal.words import size
from fmlada.settings import Settings
from fmlada.ui import live, results
from fmlada.ui.cache import per_study
from fmlada.ui.choices import Choices
from fmlada.ui.federation import frame
from fmlada.ui.federation.caution import caution
from fmlada.ui.parts import Chart, Part

_NAMES = {"admm": "ADMM", "irls": "IRLS", "descent": "Descent"}
_LEGEND = {"admm": "ADMM, the default", "irls": "IRLS, the paper's", "descent": "Descent, X'X sent"}
_HEIGHT = "calc(var(--room) - 8.5rem)"


@per_study(8)
def _courses(study: Study, settings: Settings) -> dict[str, Course]:
    network = frame.network(study)
    opted_in = frame.replayed(study, settings, True) if network.may_opt_in else None
    return solver_race(network, settings, frame.replayed(study, settings, False), opted_in)


def _verdict(lines: Lines, wording: Callable[[float], str]) -> str:
    near, far = [], []
    for key, (_, spent, gap) in lines.items():
        if (place := arrival(gap)) is None:
            far.append(f"{_NAMES[key]} ends {gap[-1]:.2%} above the best.")
        else:
            near.append(f"{_NAMES[key]} {wording(spent[place])}")
    return " ".join([f"Within {CLOSE:.2%} of the best: {', '.join(near)}.", *far] if near else far)


def view(choices: Choices) -> list[Part]:
    settings = frame.settings_of(choices)
    courses = _courses(results.study_of(choices), settings)
    above, charts = gaps(courses), list[Part]()
    help = f"The best is the lowest objective that any of them reaches. Gaps under {EQUAL:g} are drawn at that level."
    for cost, wording in (("rounds", "in round {:.0f}".format), ("bytes", lambda count: f"after {size(count)}")):
        lines = {key: (_LEGEND[key], getattr(course, cost), above[key]) for key, course in courses.items()}
        xaxis = cost_axis("bytes, both ways, all sites", lines, size) if cost == "bytes" else axis("round")
        figure, verdict = gaps_figure(lines, xaxis, CLOSE), _verdict(lines, wording)
        charts.append(Chart(f"by_{cost}", figure, f"Objective against {cost}", help, verdict, _HEIGHT, settings))
    return charts


def show(study: Study) -> None:
    parts = live.follow(view)
    with st.sidebar:
        frame.setting_sliders()
        st.caption("At p = 1 all three approach one minimum. Below it they may stop at different ones.")
        if not frame.network(study).may_opt_in:
            st.caption("Descent is left out, since not every site has the patients to send X'X.")
    caution(frame.network(study))
    with st.container(key="verdicts"):
        frame.side_by_side(*parts.values())
    left, right = st.columns(2)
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
