"""Every federated method's held-out score against bytes and time, with slow sites and dropped rounds."""

import streamlit as st

from fmlada._utils.parallel import Tick
from fmlada._utils.text import listed, with_interval
from fmlada._utils.typing import Floats
from fmlada.baselines import METHODS, REFERENCES
from fmlada.comparison.summary import resampled_scores
from fmlada.data.study import Study
from fmlada.metrics.intervals import interval
from fmlada.model_selection.folds import FOLDS
from fmlada.model_selection.nested import nested, outer_folds
from fmlada.model_selection.search import FITS
from fmlada.ui.core import jobs, live, results, state
from fmlada.ui.core.cache import per_study
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.waiting import wait_for
from fmlada.ui.core.widgets import Chart, Slider, Widget
from fmlada.ui.federation import frame
from fmlada.ui.federation.figures import cost_axis, scores_figure
from fmlada.ui.federation.method_race import ENTRANTS, ROUNDS, Raced, entrants_for, race, spent
from fmlada.ui.federation.options import DROPS, STRAGGLERS
from fmlada.ui.federation.traffic import CALM, NUMBER, SLOWNESS, Conditions, size

_NAMES = {key: entrant.name for key, entrant in ENTRANTS.items()} | {key: METHODS[key].name for key in REFERENCES}
_COSTS = (
    ("bytes", "bytes of one fit, both ways, all sites", size, "The band is the 95% interval of “Pooled”."),
    ("time", "time, in undisturbed rounds", "{:,.0f}".format, "Waiting for a straggler costs time, and no bytes."),
)
_HELP = "Each line follows a method round by round, to a marker at its end. A poor start may lie below the chart."
_HEIGHT = "min(var(--room) - 3rem, 36rem)"
_QUICK_WEIGHTS = 200  # With up to this many sites x features, the race starts unasked.
_FAULTS = (
    f"FedAvg and MOCHA keep to a deadline: a straggler does 1/{SLOWNESS} of its work, and a silent site is skipped."
    "\n\nThe others wait for every site, and ask a silent one again. Their models stay the same, and they lose time."
)
_SCORING = (
    f"By nested cross-validation on {FOLDS} folds. For each fold, every method takes one setting of its own grid, by "
    f"cross-validation among the other folds, and runs for at most {ROUNDS} rounds.",
    "The two references are tuned as on the Compare page. No method here adds noise, so none is private.",
    "Differences that are small beside the intervals may be chance.",
)
_COUNTING = (
    f"{NUMBER} bytes for each number, in both directions, summed over the sites. It covers a first round for "
    "alignment, the rounds of one fit, repeated requests, and handing out the model.",
    "Tuning is counted for no method. It multiplies the bytes of all that send vectors.",
    "Time counts rounds and waiting. It leaves out that methods compute more or less in a round.",
)


def _piece(key: str) -> jobs.JobSpec:
    """Gives an entrant's `Raced`, or a reference's held-out scores."""

    def compute(study: Study, tick: Tick) -> Raced | Floats:
        if key in REFERENCES:
            return nested(study, METHODS[key], tick, outer_folds(study, FOLDS)).scores
        # Descent solves ADMM's problem, on the same grid.
        chosen = jobs.results(study)["race", "admm"].chosen if key == "descent" else ()
        return race(study, ENTRANTS[key], chosen, tick=tick)

    return jobs.JobSpec(("race", key), _NAMES[key], FOLDS * FITS if key in REFERENCES else FOLDS, compute)


def _conditions(choices: Choices) -> Conditions:
    return Conditions(choices[STRAGGLERS] / 100, choices[DROPS] / 100)


def _finished(study: Study, conditions: Conditions) -> dict[str, Conditions]:
    """The methods so far, each with the faults that change its models."""
    done = [key for key in _NAMES if ("race", key) in jobs.results(study)]
    return {key: conditions if key in ENTRANTS and not ENTRANTS[key].waits else CALM for key in done}


@per_study(40)
def _raced(study: Study, key: str, felt: Conditions) -> Raced:
    calm = jobs.results(study)["race", key]
    return calm if felt == CALM else race(study, ENTRANTS[key], calm.chosen, felt)


@per_study(40)
def _grade(study: Study, key: str, felt: Conditions) -> tuple[float, float, float]:
    """The last score, with an interval from a bootstrap over patients."""
    scores = jobs.results(study)["race", key] if key in REFERENCES else _raced(study, key, felt).last
    draws = study.mean_over_tasks(resampled_scores(study, scores, outer_folds(study, FOLDS)))
    low, high = interval(draws, study.outcome.score_key)
    return float(draws[0]), float(low), float(high)


def view(choices: Choices) -> list[Widget]:
    study, conditions = results.study_of(choices), _conditions(choices)
    done = {key: _raced(study, key, felt) for key, felt in _finished(study, conditions).items() if key in ENTRANTS}
    if not done:
        return []
    references = {_NAMES[key]: _grade(study, key, CALM) for key in REFERENCES}  # These are finished first.
    costs = {key: spent(study, ENTRANTS[key], done[key], conditions) for key in done}
    metric, charts = study.outcome.score_name, list[Widget]()
    for n, (cost, title, label, subtitle) in enumerate(_COSTS):
        lines = {key: (_NAMES[key], costs[key][n], study.mean_over_tasks(done[key].per_site)) for key in done}
        figure = scores_figure(lines, references, cost_axis(title, lines, label), metric)
        charts.append(
            Chart(f"race_{cost}", figure, f"Held-out {metric} against {cost}", _HELP, subtitle, _HEIGHT, id(study))
        )
    return charts


def _rows(study: Study, conditions: Conditions) -> list[list[str]]:
    rows = []
    for key, felt in _finished(study, conditions).items():
        rows.append([_NAMES[key], with_interval(*_grade(study, key, felt)), "", "", ""])
        if entrant := ENTRANTS.get(key):
            sent, time = spent(study, entrant, _raced(study, key, felt), conditions)[:, -1]
            rows[-1][2:] = size(sent), f"{time:,.0f}", "is waited for" if entrant.waits else "does less work"
    return rows


def show(study: Study) -> None:
    frame.require_size(study, most_features=150, most_values=500_000)
    entered = entrants_for(study)
    with st.container():
        quick = len(study.tasks) * len(study.features) <= _QUICK_WEIGHTS
        jobs.run("race", study, list(map(_piece, [*REFERENCES, *entered])), "Race the methods", at_once=quick)
    parts = live.follow(view)
    with st.sidebar:
        live.show(Slider(STRAGGLERS))
        live.show(Slider(DROPS))
        st.caption(_FAULTS)
    with st.container():
        if parts:
            frame.side_by_side(*parts.values())
            head = "At the end", f"Held-out {study.outcome.score_name} (95% interval)", "Bytes", "Time", "A slow site"
            frame.table(head, wait_for(_rows, study, _conditions(state.choices())))
    absent = [entrant.name for key, entrant in ENTRANTS.items() if key not in entered]
    left_out = [f"Left out, since they need two classes: {listed(absent)}."] if absent else []
    frame.words(("How methods are scored", [*_SCORING, *left_out]), ("How costs are counted", _COUNTING))
