"""Step through the rounds of the real protocol."""

from dataclasses import replace
from html import escape

import numpy as np
import streamlit as st

from fmlada._utils.markup import bullets
from fmlada._utils.text import counted
from fmlada._utils.typing import Floats
from fmlada.comparison.wording import upward
from fmlada.data.study import Study
from fmlada.federation.site_data import PEOPLE_PER_FEATURE
from fmlada.figures.style import Figure
from fmlada.figures.weights import weights_figure
from fmlada.ui.core import controls, live, results, state
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.widgets import Chart, Slider, Widget
from fmlada.ui.federation import frame, ledger, words
from fmlada.ui.federation.figures import by_site_figure, grades_figure, network_figure, totals_figure
from fmlada.ui.federation.frame import caution
from fmlada.ui.federation.ledger import grades, sizes
from fmlada.ui.federation.options import OPT_IN, ROUND
from fmlada.ui.federation.simulation import Network, Replay

_TALL, _LOW = "clamp(30rem, var(--room) - 3.6rem, 38rem)", "15rem"


def _replay(choices: Choices) -> Replay:
    return frame.replayed(results.study_of(choices), frame.settings_of(choices), choices[OPT_IN] == "yes")


def _heatmap(network: Network, G: Floats, limit: float, name: str = "weight") -> Figure:
    return weights_figure(network.study, G, network.prepared.alignment.measured, limit, name)


def _replies(network: Network, run: Replay, place: int, limit: float) -> Figure:
    (act, sent, _), record = run.frames[place], run.record
    if act == "summarise":
        return _heatmap(network, sent, 0.5, "correlation")
    if act == "assess":
        return grades_figure(record.sites, grades(record), record.metric)
    titles = {"describe": "patients", "score": f"held-out {record.metric}", "calibrate": "slope"}
    if act in titles:
        return by_site_figure(record.sites, sent, titles[act])
    return _heatmap(network, np.where(abs(sent) > limit / 100, sent, 0.0), limit)  # A reply only approaches zero.


def view(choices: Choices) -> list[Widget]:
    network, run = frame.network(results.study_of(choices)), _replay(choices)
    record, now = run.record, min(choices[ROUND], len(run.frames))
    story, (sent, received) = words.story(run, now - 1, upward(results.study_of(choices))), sizes(record)
    final = np.abs(run.frames[-1].model)
    limit = float(f"{np.quantile(final[final > 0], 0.98):.1g}") if final.any() else 1.0
    at_home = network.bytes_at_home
    size_note = f"{words.size(sent[:now].sum())} sent, beside {words.size(sum(at_home))} of rows."
    return [
        Slider(replace(ROUND, high=len(run.frames)), story.name, playable=True, outdates=False),
        Chart(
            "asked", network_figure(record.sites, record.patients, sent[now - 1], received[now - 1]),
            "1 · The coordinator asks", "Sites never talk to each other. A larger dot has more patients.",
            story.asked, _TALL,
        ),
        Chart(
            "sent", _replies(network, run, now - 1, limit), "2 · Each site replies",
            "The numbers of the real replies, in common units; a weight under 1% of the scale is blank. Beside "
            "the model, each site fits trial models that leave a fold of its patients out, so that the result can be "
            "tested. Their weights are sent too.",
            story.sent, _TALL, zoom=story.name,
        ),
        Chart(
            "model", _heatmap(network, run.frames[now - 1].model, limit), "3 · The coordinator combines",
            "The joint model after this round: a column for each site. A blank row is a measurement that no site uses.",
            story.made, _TALL, zoom=limit,
        ),
        ledger.chart(record, _LOW, now),
        Chart(
            "totals", totals_figure(record.sites, sent, at_home, now), "What left, and what stayed",
            "Rows are counted at 8 bytes a value. Messages do not grow with the rows, so a small site can send more "
            "bytes than it holds. Size is a cost, and says nothing of privacy.",
            size_note, _LOW, zoom=tuple(at_home),
        ),
    ]  # fmt: skip


def _rules(network: Network) -> None:
    entries = []
    for site, notes in network.notes.items():
        scored = "scored" if network.sites_data[site].scored else "too small for folds, so trained on but not scored"
        entries.append(
            f"<details><summary>{escape(site)} <span>· {scored} · {counted(len(notes), 'note')}</span></summary>"
            f"{bullets(notes or ['Nothing was set aside.'])}</details>"
        )
    st.html(
        f"<div class='fm-words'><h3>What each site's rules did</h3><p>{escape(words.RULES)}</p>"
        f"<div class='fm-notes'>{''.join(entries)}</div></div>"
    )


def show(study: Study) -> None:
    parts, network = live.follow(view), frame.network(study)
    with st.sidebar:
        frame.setting_sliders()
        controls.menu(OPT_IN, as_buttons=True)
        if state.choices()[OPT_IN] == "yes" and not network.may_opt_in:
            st.caption(f"No X'X is sent here, since not every site has {PEOPLE_PER_FEATURE} patients a feature.")
        st.caption("This is one fit, at these settings. A tuned one tries many at once, in far larger messages.")
        st.caption("No row is sent, but summaries can leak. What is protected, and what is not, is said below.")
    caution(network)
    with st.container(key="round"):
        live.show(parts["round"])
    with st.container(key="told"):
        frame.side_by_side(parts["asked"], parts["sent"], parts["model"], widths=(10, 11, 11))
    frame.side_by_side(parts["ledger"], parts["totals"], widths=(21, 11))
    left, right = st.columns(2)
    with left:
        frame.words("What this protects", *words.PROTECTS)
        frame.words("What it does not", *words.LEAKS)
    with right:
        _rules(network)
    ledger.in_full(_replay(state.choices()).record)
