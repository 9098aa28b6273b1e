"""The real protocol at a budget ε: what the sites release, the model made of it, and what the noise costs them."""

from typing import NamedTuple

import numpy as np
import streamlit as st

from fmlada._utils.parallel import Tick, no_tick
from fmlada._utils.text import number
from fmlada._utils.typing import Bools, Floats, Ints
from fmlada.baselines import METHODS
from fmlada.data.study import Study
from fmlada.federation.disclosure import describe, sentence
from fmlada.federation.record import Record
from fmlada.federation.simulation import Simulation, simulate
from fmlada.figures.weights import round_limit, weights_figure
from fmlada.model_selection.folds import FOLDS
from fmlada.model_selection.method import Method
from fmlada.model_selection.nested import nested, outer_folds
from fmlada.model_selection.search import FITS
from fmlada.ui.core import controls, jobs, live, options, results, state
from fmlada.ui.core.cache import per_study
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.progress import working_on
from fmlada.ui.core.waiting import wait_for
from fmlada.ui.core.widgets import Chart, Slider, Widget
from fmlada.ui.federation import frame, ledger
from fmlada.ui.federation.figures import sites_figure
from fmlada.ui.federation.options import BUDGETS, EPSILON, OPT_IN

ALONE, NO_NOISE = "alone", "no noise"
Series = float | str  # An ε, or one of those two.
_FEWEST_PATIENTS = 2  # With one, a site would be empty in a fold.
_QUICK_WEIGHTS = 1000  # With up to this many sites x features, the scoring starts unasked.
_HEIGHT = "clamp(30rem, var(--room) - 3.6rem, 40rem)"
_SAME_ID = " If these are different people with the same id, put the site's name in the id."
_LIMITS = (
    "The guarantee is for each patient: whatever the coordinator sees would have been almost as likely without them.",
    "This is one draw of the noise, scaled as ε moves. A real site draws its own, once, and could do better or worse.",
    "The features' rough ranges are taken as agreed beforehand. Sites that have not agreed them pay for them from ε.",
)


@per_study(1)
def as_sites(study: Study) -> Study:
    """Whoever is in several tasks stays in one of them, drawn by lot. A task with too few people left is no site."""
    order = np.random.default_rng(0).permutation(len(study.y))
    people, first = np.unique(study.subject[order], return_index=True)
    dealt = study.take(study.task == study.task[order[first]][np.searchsorted(people, study.subject)])
    return dealt.only(np.flatnonzero(dealt.people_per_task() >= _FEWEST_PATIENTS))


def _simulated(study: Study, series: Series) -> Simulation:
    return simulate(study, None if series == NO_NOISE else float(series))


class _AtHome(NamedTuple):
    run: Simulation
    sites: Ints  # Those that had training rows.

    def scores(self, X: Floats, task: Ints) -> Floats:
        scores, known = np.zeros(len(X)), np.isin(task, self.sites)
        scores[known] = self.run.scores(X[known], np.searchsorted(self.sites, task[known]))
        return scores

    def new_site_scores(self, X: Floats) -> Floats:
        return self.run.new_site_scores(X)


class _Protocol(Method):
    """A whole run, after which each site scores its patients with its own model."""

    def __init__(self, series: Series) -> None:
        self.name, self._series = _name(series), series

    def fit(self, study: Study, tick: Tick = no_tick) -> _AtHome:
        tick()
        sites = np.unique(study.task)
        return _AtHome(_simulated(study.only(sites), self._series), sites)


def _name(series: Series) -> str:
    return series if isinstance(series, str) else f"ε = {series:g}"


def held_out(series: Series) -> jobs.JobSpec:
    """Gives each site's score."""

    def compute(study: Study, tick: Tick) -> Floats:
        sites, method = as_sites(study), METHODS["local"] if series == ALONE else _Protocol(series)
        found = nested(sites, method, tick, outer_folds(sites, FOLDS))
        return sites.score_per_task(found.scores, found.fold)

    ticks = FOLDS * FITS if series == ALONE else FOLDS
    return jobs.JobSpec(("privacy", series), f"the held-out scores, {_name(series)}", ticks, compute)


class Shown(NamedTuple):
    """What the page shows of one run on all the rows."""

    links: Floats  # (features, sites): each feature's covariance with the outcome, by the site's summary.
    noise: Floats  # Its standard deviation at each site.
    G: Floats
    measured: Bools
    sends: str
    numbers: int
    record: Record


@per_study(len(BUDGETS) + 1)
def _shown(study: Study, series: Series) -> Shown:
    with working_on("Running the protocol"):
        run = _simulated(as_sites(study), series)
    links, noise = [], []
    for summary, patients in zip(run.summaries, run.record.patients, strict=True):
        unit = np.std(study.y) if study.outcome.has_units and not summary.noise else 1.0
        links.append((summary.cross - summary.sums * summary.outcome / patients) / patients / (unit or 1.0))
        noise.append(summary.noise.get("cross", 0.0) / patients)
    sent, model = next(iter(run.sent.values())), run.model
    numbers = sum(item.numbers for item in describe(sent))
    return Shown(
        np.column_stack(links), np.array(noise), model.G, model.alignment.measured, sentence(sent), numbers, run.record
    )


def _series(choices: Choices) -> Series:
    return NO_NOISE if choices[OPT_IN] == "yes" else choices[EPSILON]


def _scores(study: Study, series: Series) -> Chart:
    sites, metric, done = as_sites(study), study.outcome.score_name, jobs.results(study)
    missing = np.full(len(sites.tasks), np.nan)
    scores = {_name(each): done.get(("privacy", each), missing) for each in (series, ALONE, NO_NOISE)}
    means = [
        f"{name}: {number(float(sites.mean_over_tasks(each)))}" for name, each in scores.items() if each is not missing
    ]
    said = f"Mean over sites · {' · '.join(means)}" if means else ""
    if scores[_name(series)] is missing:
        said = "Not worked out yet for this setting."
    span = [score for each in BUDGETS for score in done.get(("privacy", each), ())]
    return Chart(
        "scores", sites_figure(sites.tasks, scores, metric, span), "3 · Each site's own model",
        f"Each site fits its rule from its exact rows and the others' summaries. The whole run is repeated {FOLDS} "
        "times, each without the patients that it scores. Small differences at one site are mostly chance.",
        said, _HEIGHT,
    )  # fmt: skip


def view(choices: Choices) -> list[Widget]:
    study, series = results.study_of(choices), _series(choices)
    sites, shown = as_sites(study), _shown(study, series)
    sent = f"Each sends {shown.numbers:,} numbers, once. "
    if shown.noise.any():
        sent += (
            f"The noise is ±{shown.noise.min():.2g} at the largest site, and ±{shown.noise.max():.2g} at the smallest."
        )
    else:
        sent += "They are exact, so there is no guarantee."
    made = f"From those alone, it keeps {shown.G.any(axis=1).sum()} of {len(shown.G):,} measurements."
    limit = round_limit(_shown(study, EPSILON.default).G)
    return [
        Slider(EPSILON, "not in use" if series == NO_NOISE else "Further left is more private"),
        Chart(
            "summary", weights_figure(sites, shown.links, shown.measured, 0.5, "covariance"), "1 · The noisy summaries",
            "The part of each site's summary that matters most: how each measurement goes with the outcome, in "
            "standard units. All of the summary is listed below.", sent, _HEIGHT,
        ),
        Chart(
            "model", weights_figure(sites, shown.G, shown.measured, limit), "2 · The coordinator's model",
            "The weights G, tuned from the summaries: a column for each site. A blank row is a measurement that no "
            "site uses.", made, _HEIGHT,
        ),
        _scores(study, series),
    ]  # fmt: skip


def _require_sites(study: Study, is_upload: bool) -> None:
    frame.require_size(study)
    sites = as_sites(study)
    if len(sites.tasks) < 2:
        frame.refuse(f"A federation needs at least two sites, each with {_FEWEST_PATIENTS} or more patients.")
    if len(sites.y) < len(study.y):
        st.sidebar.warning(
            f"A patient belongs to one site, and a site needs {_FEWEST_PATIENTS}. So whoever is in several tasks stays "
            f"in one, drawn by lot. That leaves {len(sites.y):,} of {len(study.y):,} rows, at {len(sites.tasks)} sites."
            + (_SAME_ID if is_upload and not study.stages else "")
        )


def show(study: Study) -> None:
    choices = state.choices()
    _require_sites(study, choices[options.DATA] == options.UPLOAD)
    try:
        shown = wait_for(_shown, study, _series(choices))
    except ValueError as refusal:
        frame.refuse(str(refusal))
    # Every step of the slider is scored ahead, the nearest first, so that a drag only looks it up.
    quick = len(study.tasks) * len(study.features) <= _QUICK_WEIGHTS
    start = choices[EPSILON] if quick else EPSILON.default  # A new order would stop work that had to be asked for.
    first, *rest = sorted(BUDGETS, key=lambda each: abs(np.log(each / start)))
    order: list[Series] = [first, ALONE, NO_NOISE, *rest]
    with st.sidebar:
        controls.menu(OPT_IN, as_buttons=True)
        st.caption("This is the protocol that `fmlada federate` runs. p, λ and sharing are tuned, as they are there.")
        jobs.run("privacy", study, list(map(held_out, order)), "Score the sites", quick)
    parts = live.follow(view)
    with st.container(key="lead"):
        live.show(parts[EPSILON.key])
    with st.container(key="told"):
        frame.side_by_side(parts["summary"], parts["model"], parts["scores"], widths=(11, 11, 10))
    frame.words(("What leaves a site", [shown.sends]), ("How to read this", _LIMITS))
    frame.table(ledger.HEAD, ledger.rows(shown.record), "fm-ledger")
