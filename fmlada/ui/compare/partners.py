"""What partners are worth to one site. Clinic tells the same in plainer words."""

from dataclasses import replace
from typing import NamedTuple

import streamlit as st

from fmlada._utils.text import shortened, with_interval
from fmlada.comparison.learning_curve import FEWEST_PEOPLE, LearningCurve, sites_with_curves
from fmlada.comparison.wording import reach_of_gain, worth_of_partners
from fmlada.data.study import Study
from fmlada.figures.comparison import learning_figure
from fmlada.ui.core import controls, job_specs, jobs, live, options, state
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.evidence import evidence_for
from fmlada.ui.core.results import study_of
from fmlada.ui.core.widgets import Chart, Slider, Widget


class Position(NamedTuple):
    """Where the slider is, and on whose curve."""

    site: int
    curve: LearningCurve
    size: int

    def slider(self, label: str) -> Slider:
        return Slider(replace(options.PATIENTS, label=label, high=int(self.curve.sizes[-1])))


def _site(choices: Choices) -> int | None:
    sites, wanted = sites_with_curves(study_of(choices)), choices[options.SITE] - 1
    return wanted if wanted in sites else next(iter(sites), None)


def position(choices: Choices) -> Position | None:
    """None until the chosen site's curve is there."""
    if (site := _site(choices)) is None or not (curve := evidence_for(choices).curves.get(site)):
        return None
    return Position(site, curve, min(choices[options.PATIENTS], int(curve.sizes[-1])))


def site_picker(study: Study, label: str, drawn: bool) -> None:
    """And the work on that site's curve, unless it is `drawn`."""
    site, names = _site(state.choices()), shortened(study.tasks, 32)
    assert site is not None
    with st.sidebar:
        controls.task_menu(options.SITE, label, {m + 1: names[m] for m in sorted(sites_with_curves(study))}, site + 1)
    work, under_way = job_specs.curve(study, site), jobs.is_wanted("curve", study)
    if not drawn and jobs.run("curve", study, [work], "Work out the curves", at_once=under_way):
        st.rerun()  # The parts that follow the slider were made before it finished.


def view(choices: Choices) -> list[Widget]:
    if not (now := position(choices)):
        return []
    study = study_of(choices)
    name = study.outcome.score_name
    alone, together = now.curve.at(now.size)
    chart = Chart(
        "partners",
        learning_figure(now.curve, now.size, f"held-out {name}"),
        worth_of_partners(now.curve, now.size, "subjects"),
        "Alone and together learn from the same random subjects of this site, and are scored on the same others. "
        "Bands are 95% intervals over who is drawn and who is tested. Between the dots, the lines are straight.",
        f"{shortened(study.tasks, 32)[now.site]}: {name} {together[0]:.3f} together and {alone[0]:.3f} alone, a "
        f"difference of {with_interval(*now.curve.gain(now.size), signed=True)}. "
        + reach_of_gain(now.curve, "subjects"),
        "max(var(--room) - 5rem, 22rem)",
        zoom=now.site,
    )
    return [chart, now.slider("Subjects at our site")]


def show(study: Study) -> None:
    if not sites_with_curves(study):
        who = "of each class" if study.classes else "subjects"
        st.info(f"This needs several sites, each with people of its own, and one with at least {FEWEST_PEOPLE} {who}.")
        return
    parts = live.follow(view)
    site_picker(study, "Our site", bool(parts))
    for part in parts.values():
        live.show(part)
    if not parts:
        st.caption("FMLADA is tuned anew on samples of one site, from 10 subjects up, with and without the others.")
