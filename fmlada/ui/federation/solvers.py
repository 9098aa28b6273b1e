"""Our three solvers, by rounds and by bytes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import streamlit as st

from fmlada._utils.typing import Floats
from fmlada.data.study import Study
from fmlada.figures.style import axis
from fmlada.fitting import Prepared, Settings, problem_of
from fmlada.solvers import solve
from fmlada.ui.core import live, results
from fmlada.ui.core.cache import per_study
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.widgets import Chart, Widget
from fmlada.ui.federation import frame
from fmlada.ui.federation.exchange import Round
from fmlada.ui.federation.figures import Lines, cost_axis, gaps_figure
from fmlada.ui.federation.rounds import MOST_ROUNDS, rounds_of
from fmlada.ui.federation.traffic import CALM, NUMBER, Trip, admm_trip, cost, our_opening, size

CLOSE, EQUAL = 1e-4, 1e-10  # Relative gaps.


class Course(NamedTuple):
    rounds: Floats
    bytes: Floats
    objective: Floats


def _course(trips: list[Trip], sites: int, objective: Floats, rounds_each: int = 1) -> Course:
    """The last objective belongs to the last trip, and those before it are `rounds_each` apart."""
    at = len(trips) - 1 - rounds_each * np.arange(len(objective))[::-1]
    return Course((at + 1).astype(float), cost(trips, sites, CALM, True)[0][at], objective)


def irls_trips(features: int, sharing: float) -> list[Trip]:
    """Of one iteration. Sharing couples the sites' systems, so each must first send its part of the joint one."""
    step = Trip(features, features)
    return [Trip(features, features**2 + features), step] if sharing > 0 else [step]


def solver_race(prepared: Prepared, settings: Settings, rounds: list[Round]) -> dict[str, Course]:
    """`rounds` is the exchange at these settings."""
    features, sites = prepared.feature_means.shape
    problem, start = problem_of(prepared, settings), our_opening(features)
    admm = np.array([sum(problem.evaluate(each.G)) for each in rounds])
    irls, each = solve(problem._replace(max_iter=MOST_ROUNDS), "irls").objective, irls_trips(features, settings.sharing)
    return {
        "admm": _course([start, *[admm_trip(features)] * len(admm)], sites, admm),
        # IRLS starts from each site's own ridge fit.
        "irls": _course([start, Trip(0, features), *each * (len(irls) - 1)], sites, irls, len(each)),
        "descent": _course([our_opening(features, True)], sites, solve(problem).objective[-1:]),
    }


def gaps(courses: dict[str, Course]) -> dict[str, Floats]:
    """How far each objective is above the best of all, as a share of that."""
    best = min(course.objective.min() for course in courses.values())
    return {name: np.maximum((course.objective - best) / (best or 1.0), EQUAL) for name, course in courses.items()}


def arrival(gap: Floats) -> int | None:
    """The place from which a gap stays `CLOSE`."""
    return None if gap[-1] > CLOSE else int(np.flatnonzero(np.r_[True, gap > CLOSE])[-1])


_NAMES = {"admm": "ADMM", "irls": "IRLS", "descent": "Descent"}
_LEGEND = {"admm": "ADMM", "irls": "IRLS, the paper's", "descent": "Descent, X'X sent"}
_HEIGHT = "calc(var(--room) - 8.5rem)"


@per_study(8)
def _courses(study: Study, settings: Settings) -> dict[str, Course]:
    return solver_race(results.prepared(study, settings.align), settings, rounds_of(study, settings))


def _verdict(lines: Lines, wording: Callable[[float], str]) -> str:
    near, far = [], []
    for key, (_, spent, gap) in lines.items():
        if (place := arrival(gap)) is None:
            far.append(f"{_NAMES[key]} ends {gap[-1]:.2%} above the best.")
        else:
            near.append(f"{_NAMES[key]} {wording(spent[place])}")
    return " ".join([f"Within {CLOSE:.2%} of the best: {', '.join(near)}.", *far] if near else far)


def view(choices: Choices) -> list[Widget]:
    settings = frame.settings_of(choices)
    courses = _courses(results.study_of(choices), settings)
    above, charts = gaps(courses), list[Widget]()
    help = f"The best is the lowest objective that any of them reaches. Gaps under {EQUAL:g} are drawn at that level."
    for unit, wording in (("rounds", "in round {:.0f}".format), ("bytes", lambda count: f"after {size(count)}")):
        lines = {key: (_LEGEND[key], getattr(course, unit), above[key]) for key, course in courses.items()}
        xaxis = cost_axis("bytes, both ways, all sites", lines, size) if unit == "bytes" else axis("round")
        figure, verdict = gaps_figure(lines, xaxis, CLOSE), _verdict(lines, wording)
        charts.append(Chart(f"by_{unit}", figure, f"Objective against {unit}", help, verdict, _HEIGHT, settings))
    return charts


def show(study: Study) -> None:
    frame.require_size(study)
    parts = live.follow(view)
    with st.sidebar:
        frame.setting_sliders()
        st.caption("At p = 1 all three approach one minimum. Below it they may stop at different ones.")
    with st.container(key="verdicts"):
        frame.side_by_side(*parts.values())
    run = (
        f"All three get the same rows, and one evaluator grades them. ADMM and IRLS stop after {MOST_ROUNDS} "
        "iterations. The first round is for alignment.",
        "Descent needs only each site's X'X and X'y, once. A real run sends those, with noise added.",
    )
    counting = (
        f"{NUMBER} for each number, for one fit on all rows.",
        "Without sharing, IRLS sends one vector each way. With sharing, each iteration takes a second round, in "
        "which every site sends a features × features table that gives its X'X away.",
    )
    frame.words(("What is run", run), ("How bytes are counted", counting))
