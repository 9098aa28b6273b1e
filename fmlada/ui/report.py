"""The Report page's first part: run what is missing, then offer the download."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from fmlada.comparison.methods import METHODS, OURS, methods_for
from fmlada.comparison.nested import OUTER_FOLDS, nested
from fmlada.comparison.summary import MEAN
from fmlada.data.study import Study
from fmlada.export import Origin, Predictor, Report
from fmlada.export.bundle import USUAL_METHODS
from fmlada.export.model_file import to_json
from fmlada.intake.errors import counted
from fmlada.tuning.procedure import RECOMMENDED, Procedure
from fmlada.tuning.search import FITS
from fmlada.ui import compare, jobs, options, pieces, state
from fmlada.ui.waiting import wait_for

_SELECTIONS = {"average": "Average", "best": "Best", "sparsest": "Sparsest"}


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


def procedure_picker(study: Study) -> Procedure:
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
    return Procedure(select, **chosen)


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


def _held_out(method: str, procedure: Procedure) -> jobs.Piece:
    if method != OURS or procedure == RECOMMENDED:
        return pieces.held_out(method)  # Shared with the Compare page.
    return jobs.Piece(
        procedure,
        METHODS[OURS].name,
        OUTER_FOLDS * FITS,
        lambda study, tick: nested(study, OURS, tick, procedure=procedure),
    )


def prepare(origin: Origin, methods: list[str], procedure: Procedure) -> tuple[Predictor | None, Report | None]:
    """The model is fitted first, so it can be used while the evaluation runs."""
    study, threshold, grid = origin.study, state.choices()[options.THRESHOLD], procedure.grid
    wanted = {method: _held_out(method, procedure) for method in methods}
    done = jobs.run("report", study, [pieces.tuning(grid), *wanted.values()], "Prepare the report")
    predictor = Predictor.of_tuning(origin, done[grid], procedure.select) if grid in done else None
    if predictor is None or any(piece.key not in done for piece in wanted.values()):
        return predictor, None
    held_out = {method: done[piece.key] for method, piece in wanted.items()}
    results = wait_for(compare.table_of, study, held_out, threshold)
    return predictor, Report(origin, predictor, held_out, results, threshold, procedure)


def downloads(predictor: Predictor | None, report: Report | None) -> None:
    if report:
        st.markdown(compare.headline(report.origin.study, report.results, OURS, MEAN))
        if changed := report.procedure.changed:
            choices = ", ".join(f"{name} {value}" for name, value in changed.items())
            st.caption(
                f"This is for your choices in the sidebar ({choices}), so it differs from the figure on Compare."
            )
    if predictor:
        G = predictor.model.G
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
        if predictor:
            st.download_button(
                "Download the model alone",
                lambda: to_json(predictor),
                "model.json",
                "application/json",
                on_click="ignore",
            )
