"""Step through the paper's exchange of vectors."""

from dataclasses import replace
from itertools import islice

import numpy as np
import streamlit as st

from fmlada._utils.text import counted, number
from fmlada._utils.typing import Floats
from fmlada.data.study import Study
from fmlada.figures.weights import round_limit, weights_figure
from fmlada.fitting import Settings
from fmlada.model_selection.folds import FOLDS
from fmlada.ui.core import live, results
from fmlada.ui.core.cache import per_study
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.progress import working_on
from fmlada.ui.core.widgets import Chart, Slider, Widget
from fmlada.ui.federation import frame
from fmlada.ui.federation.exchange import Round, exchange
from fmlada.ui.federation.figures import sites_figure
from fmlada.ui.federation.method_race import ENTRANTS, race
from fmlada.ui.federation.options import ROUND
from fmlada.ui.federation.traffic import CALM, admm_trip, cost, our_opening, size

MOST_ROUNDS = 200
_HEIGHT = "clamp(30rem, var(--room) - 3.6rem, 40rem)"
_EMPTY = "The model gives everybody at a site the same score, so it tells nothing."


@per_study(4)
def rounds_of(study: Study, settings: Settings) -> list[Round]:
    return list(islice(exchange(results.prepared(study, settings.align), settings), MOST_ROUNDS))


@per_study(8)
def _held_out(study: Study, settings: Settings) -> Floats:
    with working_on("Cross-validating the rounds", FOLDS) as tick:
        return race(study, ENTRANTS["admm"], [settings] * FOLDS, rounds=MOST_ROUNDS, tick=tick).per_site


def _scores(study: Study, settings: Settings, now: int) -> Chart:
    rounds, held_out, metric = rounds_of(study, settings), _held_out(study, settings), study.outcome.score_name
    scores = held_out[-1] if now == len(rounds) else held_out[:now][-1]
    said = f"Mean held-out {metric}: {number(float(study.mean_over_tasks(scores)))}."
    if not rounds[now - 1].G.any():  # It gets no credit for what a fold's model may have kept.
        scores, said = np.minimum(scores, study.outcome.chance), _EMPTY
    return Chart(
        "scores", sites_figure(study.tasks, {"after this round": scores}, metric, [*held_out[-1], *held_out[0]]),
        "3 · How well it works", f"The same rounds, run {FOLDS} more times, each without the patients that it scores. "
        "Settings that you pick by watching this chart will look better than they are.", said, _HEIGHT,
    )  # fmt: skip


def view(choices: Choices) -> list[Widget]:
    study, settings = results.study_of(choices), frame.settings_of(choices)
    rounds, measured = rounds_of(study, settings), results.prepared(study, settings.align).alignment.measured
    dial = replace(ROUND, default=1, high=max(len(rounds), 2))
    now, (features, sites) = min(choices[dial], len(rounds)), rounds[0].G.shape
    _, _, replies, G = rounds[now - 1]
    limit = round_limit(rounds[-1].G if rounds[-1].G.any() else rounds[0].replies)
    total = cost([our_opening(features), *[admm_trip(features)] * now], sites, CALM, waits=True)[0][-1]
    kept = f"{G.any(axis=1).sum()} of {counted(features, 'measurement')}"
    if now == 1:
        asked = "Each fits a cautious model to its own patients, and sends one weight for each measurement."
        made = "It sets the answers side by side. So far, no site has learned from another."
    else:
        asked = f"Each fits again, near the weights suggested to it. They end at most {abs(replies - G).max():.2g} "
        asked += "from the joint model."
        made = f"It blanks, for all sites at once, each measurement that helps too little. It keeps {kept}."
    shown = np.where(abs(replies) > limit / 100, replies, 0.0)  # A reply only approaches zero.
    return [
        Slider(dial, f"{size(total)} so far", playable=True, outdates=False),
        Chart(
            "sent", weights_figure(study, shown, measured, limit), "1 · Each site replies",
            "The weights that the sites send, in common units. One under 1% of the scale is blank.", asked, _HEIGHT,
        ),
        Chart(
            "model", weights_figure(study, G, measured, limit), "2 · The coordinator combines",
            "The joint model after this round: a column for each site. A blank row is a measurement that no site uses.",
            made, _HEIGHT,
        ),
        _scores(study, settings, now),
    ]  # fmt: skip


def show(study: Study) -> None:
    frame.require_size(study)
    parts = live.follow(view)
    with st.sidebar:
        frame.setting_sliders()
        st.caption(
            "This is the paper's way to federate: no row is sent, only weights, round after round. That is not "
            "enough to protect patients, so `fmlada federate` does not use it."
        )
    with st.container(key="lead"):
        live.show(parts["round"])
    with st.container(key="told"):
        frame.side_by_side(parts["sent"], parts["model"], parts["scores"], widths=(11, 11, 10))
