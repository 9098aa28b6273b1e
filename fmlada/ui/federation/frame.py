"""What the sections share: the study as a federation, or why it cannot be one, and blocks of text."""

from collections.abc import Iterable
from html import escape

import streamlit as st

from fmlada._utils import markup
from fmlada.data.study import Study
from fmlada.fitting import Settings
from fmlada.ui.core import controls, live, options, state
from fmlada.ui.core.cache import per_study
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.progress import working_on
from fmlada.ui.core.waiting import wait_for
from fmlada.ui.core.widgets import Slider, Widget
from fmlada.ui.federation.options import SHARED, TOPIC
from fmlada.ui.federation.simulation import Network, Replay, check_size, dealt_out, network_of, replay, shared_people
from fmlada.ui.federation.words import unlike_a_real_run

_SAME_ID = " If these are different people with the same id, put the site's name in the id."
_shared = per_study(1)(shared_people)


@per_study(1)
def network(study: Study) -> Network:
    with working_on("Applying the sites' rules"):
        return network_of(dealt_out(study))


@per_study(4)
def replayed(study: Study, settings: Settings, opt_in: bool) -> Replay:
    sites = network(study)
    with working_on("Running the rounds") as tick:
        return replay(sites, settings, opt_in, tick)


def settings_of(choices: Choices) -> Settings:
    return Settings(choices[options.P], choices[options.LAM], choices[options.SHARING])


def sections(notice: str) -> None:
    """`notice` is HTML."""
    left, right = st.columns([6, 5], vertical_alignment="center")
    with left:
        controls.menu(TOPIC, as_buttons=True)
    right.html(f"<div class='fm-simulation'>{notice}</div>")


def setting_sliders() -> None:
    for dial in (options.P, options.LAM, options.SHARING):
        live.show(Slider(dial))


def side_by_side(*charts: Widget, widths: Iterable[float] = ()) -> None:
    for column, chart in zip(st.columns(list(widths) or len(charts)), charts, strict=True):
        with column:
            live.show(chart)


def words(title: str, *points: str) -> None:
    st.html(f"<div class='fm-words'><h3>{escape(title)}</h3>{markup.bullets(points)}</div>")


def table(head: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    st.html(f"<div class='fm-list'>{markup.table(head, rows)}</div>")


def refuse(reason: str, may_deal: bool = False) -> None:
    st.html(f"<div class='fm-notice fm-warning'><b>This study cannot be shown here.</b><p>{escape(reason)}</p></div>")
    with st.container(horizontal=True):
        st.button("Show the four heart hospitals", type="primary", on_click=state.put, args=(options.DATA, "heart"))
        if may_deal:
            st.button("Keep each person in one task, by lot", on_click=state.put, args=(SHARED, "deal"))
    st.stop()


def require_sites(study: Study) -> None:
    """Stop the page unless the study's tasks can be sites."""
    try:
        check_size(study)
        if (shared := _shared(study)) and state.choices()[SHARED] == "refuse":
            reason = (
                f"Its tasks share people: {shared:,} of {study.subject_count:,} are in more than one. Sites hold out "
                "patients on their own, so one site would train on a person whom another is testing on."
            )
            refuse(reason + _SAME_ID if study is state.choices().upload else reason, may_deal=True)
        kept = len(wait_for(network, study).fold)
    except ValueError as refusal:
        refuse(str(refusal))
    if shared:
        st.sidebar.caption(
            f"Whoever is in several tasks stays in one, drawn by lot. That leaves {kept:,} of {len(study.y):,} rows."
        )


def caution(network: Network) -> None:
    if said := unlike_a_real_run(network):
        st.html(f"<div class='fm-notice fm-warning'>{escape(said)}</div>")
