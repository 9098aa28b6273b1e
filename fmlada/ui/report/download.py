"""The Report page's first part: run what is missing, then offer the download."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from fmlada._utils.text import counted
from fmlada.baselines import METHODS, OURS, methods_for
from fmlada.comparison.summary import MEAN
from fmlada.data.study import Study
from fmlada.export import Origin, Report
from fmlada.export.bundle import USUAL_METHODS
from fmlada.model import Model
from fmlada.model.file import to_json
from fmlada.model_selection.grid import RECOMMENDED, TunedFMLADA
from fmlada.model_selection.nested import OUTER_FOLDS, nested
from fmlada.model_selection.search import FITS
from fmlada.ui.compare import charts as compare
from fmlada.ui.core import job_specs, jobs, options, state
from fmlada.ui.core.waiting import wait_for

_SELECTIONS = {"projected": "Sparse", "average": "Average", "best": "Best", "sparsest": "Sparsest"}


def origin_of(study: Study) -> Origin:
    choices = state.choices()
    if study is choices.upload:
        return Origin.of_intake(st.session_state["intake"])
    name = choices[options.DATA]
    return Origin.of_sample(name, study, {dial.key: choices[dial] for dial in options.SIMULATION if name == "dials"})


def _buttons(field: str, label: str, names: Mapping[str, str], help: str) -> str:
    return st.segmented_control(
        label,
        list(names),
        format_func=names.__getitem__,
        default=getattr(RECOMMENDED, field),
        required=True,
        width="stretch",
        key=f"report_{field}",
        persist_state="session",
        help=help,
    )


def model_picker(study: Study) -> TunedFMLADA:
    """These controls are the page's own, so it starts from the procedure of Compare, whatever Explore is set to."""
    select = _buttons(
        "select",
        "Model",
        _SELECTIONS,
        "Average: of the good settings. It predicts best, and keeps every feature. Best: the one best setting. "
        "Sparsest: the fewest features within a standard error of it.",
    )
    menus = [options.ALIGN, options.LOSS] if study.classes else [options.ALIGN]
    chosen: dict[str, Any] = {menu.key: _buttons(menu.key, menu.label, menu.names, menu.help) for menu in menus}
    return TunedFMLADA(select, **chosen)


def methods_picker(study: Study) -> list[str]:
    """Whatever the Compare page has finished is included from the start."""
    others = [key for key in methods_for(study) if key != OURS]
    ready = [key for key in others if key in USUAL_METHODS or key in jobs.results(study)]
    chosen = st.multiselect(
        "Compare FMLADA with",
        others,
        ready,
        format_func=lambda key: METHODS[key].name,
        key=f"compared_{id(study)}",
        placeholder="Nothing",
        wrap=True,
    )
    return methods_for(study, [OURS, *chosen])


def _held_out(method: str, ours: TunedFMLADA) -> jobs.JobSpec:
    if method != OURS or ours == RECOMMENDED:
        return job_specs.held_out(method)  # Shared with the Compare page.
    return jobs.JobSpec(
        ours,
        METHODS[OURS].name,
        OUTER_FOLDS * FITS,
        lambda study, tick: nested(study, ours, tick),
    )


def prepare(origin: Origin, methods: list[str], ours: TunedFMLADA) -> tuple[Model | None, Report | None]:
    """The model is fitted first, so it can be used while the evaluation runs."""
    study, threshold, grid = origin.study, state.choices()[options.THRESHOLD], ours.grid
    wanted = {method: _held_out(method, ours) for method in methods}
    done = jobs.run("report", study, [job_specs.tuning(grid), *wanted.values()], "Prepare the report")
    model = done[grid].final_model(study, ours.select) if grid in done else None
    if model is None or any(piece.key not in done for piece in wanted.values()):
        return model, None
    held_out = {method: done[piece.key] for method, piece in wanted.items()}
    results = wait_for(compare.table_of, study, held_out, threshold)
    return model, Report(origin, model, held_out, results, threshold, ours)


def downloads(model: Model | None, report: Report | None) -> None:
    if report:
        st.markdown(compare.headline(report.origin.study, report.results, OURS, MEAN))
        if changed := report.ours.changed:
            choices = ", ".join(f"{name} {value}" for name, value in changed.items())
            st.caption(
                f"This is for your choices in the sidebar ({choices}), so it differs from the figure on Compare."
            )
    if model:
        G = model.G
        st.caption(f"The model uses {G.any(axis=1).sum():,} of {counted(len(G), 'feature')}.")
    with st.container(horizontal=True):
        if report:
            st.download_button(
                "Download the report",
                report.zip,
                "fmlada-report.zip",
                "application/zip",
                type="primary",
                on_click="ignore",
            )
        if model:
            st.download_button(
                "Download the model alone",
                lambda: to_json(model),
                "model.json",
                "application/json",
                on_click="ignore",
            )
