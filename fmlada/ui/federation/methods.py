"""Every federated method's held-out score against bytes and time, with slow sites and dropped rounds."""

from typing import Any, NamedTuple

import streamlit as st

from fmlada._utils.parallel import Tick
from fmlada.data.study import Study
from fmlada.federation.messages import FOLDS
from fmlada.federation.record import Grade
from fmlada.model_selection.search import FITS
from fmlada.ui.core import jobs, live, results, state
from fmlada.ui.core.cache import per_study
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.waiting import wait_for
from fmlada.ui.core.widgets import Chart, Slider, Widget
from fmlada.ui.federation import frame, method_race, words
from fmlada.ui.federation import method_race as race_words
from fmlada.ui.federation.figures import cost_axis, scores_figure
from fmlada.ui.federation.frame import caution
from fmlada.ui.federation.method_race import ENTRANTS, Scored, entrants_for
from fmlada.ui.federation.options import DROPS, STRAGGLERS
from fmlada.ui.federation.traffic import CALM, Conditions

_REFERENCES = {"local": "Each site alone", "pooled": "Pooled"}
_NAMES = {key: entrant.name for key, entrant in ENTRANTS.items()} | _REFERENCES
_COSTS = (
    ("bytes", "bytes of one fit, both ways, all sites", words.size, "The band is the 95% interval of “Pooled”."),
    ("time", "time, in undisturbed rounds", "{:,.0f}".format, "Waiting for a straggler costs time, and no bytes."),
)
_HELP = "Each line follows a method round by round, to a marker at its end. A poor start may lie below the chart."
_HEIGHT = "min(var(--room) - 3rem, 36rem)"
_QUICK_WEIGHTS = 200  # With up to this many sites x features, the race starts unasked.


class Entry(NamedTuple):
    chosen: list[Any]
    calm: Scored


def _piece(key: str) -> jobs.JobSpec:
    def compute(study: Study, tick: Tick) -> Entry:
        network = frame.network(study)
        if key in _REFERENCES:
            return Entry([], method_race.reference(network, key, tick))
        if key == "descent":  # It is ADMM's method, with the same grid.
            chosen = jobs.results(study)["race", "admm"].chosen
        else:
            chosen = method_race.choose(network, ENTRANTS[key], tick)
        return Entry(chosen, method_race.race(network, ENTRANTS[key], chosen))

    ticks = FOLDS * FITS if key in _REFERENCES else FOLDS
    return jobs.JobSpec(("race", key), _NAMES[key], ticks, compute)


def _conditions(choices: Choices) -> Conditions:
    return Conditions(choices[STRAGGLERS] / 100, choices[DROPS] / 100)


def _felt(key: str, conditions: Conditions) -> Conditions:
    """Faults change the models only of a method that does not wait."""
    return conditions if key in ENTRANTS and not ENTRANTS[key].waits else CALM


@per_study(40)
def _scored(study: Study, key: str, felt: Conditions) -> Scored:
    entry = jobs.results(study)["race", key]
    return method_race.race(frame.network(study), ENTRANTS[key], entry.chosen, felt) if any(felt) else entry.calm


@per_study(40)
def _grade(study: Study, key: str, felt: Conditions) -> Grade:
    return method_race.grade(frame.network(study), _scored(study, key, felt))


def _finished(study: Study, conditions: Conditions) -> dict[str, Scored]:
    return {key: _scored(study, key, _felt(key, conditions)) for key in _NAMES if ("race", key) in jobs.results(study)}


def view(choices: Choices) -> list[Widget]:
    study, conditions = results.study_of(choices), _conditions(choices)
    done = {key: scored for key, scored in _finished(study, conditions).items() if key in ENTRANTS}
    if not done:
        return []
    references = {name: _grade(study, key, CALM) for key, name in _REFERENCES.items()}  # These are finished first.
    spent = {key: method_race.spent(frame.network(study), ENTRANTS[key], done[key], conditions) for key in done}
    metric, charts = study.outcome.score_name, list[Widget]()
    for n, (cost, title, label, subtitle) in enumerate(_COSTS):
        lines = {key: (_NAMES[key], spent[key][n], done[key].by_round) for key in done}
        figure = scores_figure(lines, references, cost_axis(title, lines, label), metric)
        charts.append(
            Chart(f"race_{cost}", figure, f"Held-out {metric} against {cost}", _HELP, subtitle, _HEIGHT, id(study))
        )
    return charts


def _rows(study: Study, conditions: Conditions) -> list[list[str]]:
    rows = []
    for key, scored in _finished(study, conditions).items():
        rows.append([_NAMES[key], str(_grade(study, key, _felt(key, conditions))), "", "", ""])
        if entrant := ENTRANTS.get(key):
            size, time = method_race.spent(frame.network(study), entrant, scored, conditions)[:, -1]
            rows[-1][2:] = (
                words.size(size),
                f"{time:,.0f}",
                "is waited for" if entrant.waits else "does less work",
            )
    return rows


def show(study: Study) -> None:
    network = frame.network(study)
    try:
        method_race.check_raceable(network)
    except ValueError as refusal:
        frame.refuse(str(refusal))
    caution(network)
    pieces = list(map(_piece, [*_REFERENCES, *entrants_for(network)]))
    with st.container():
        quick = len(study.tasks) * len(study.features) <= _QUICK_WEIGHTS
        jobs.run("race", study, pieces, "Race the methods", at_once=quick)
    parts = live.follow(view)
    with st.sidebar:
        live.show(Slider(STRAGGLERS))
        live.show(Slider(DROPS))
        st.caption(race_words.FAULTS)
    with st.container():
        if parts:
            frame.side_by_side(*parts.values())
            head = "At the end", f"Held-out {study.outcome.score_name} (95% interval)", "Bytes", "Time", "A slow site"
            frame.table(head, wait_for(_rows, study, _conditions(state.choices())))
    for column, (title, points) in zip(st.columns(2), race_words.notes(network).items(), strict=True):
        with column:
            frame.words(title, *points)
