"""The Report page's first part: run what is missing, then offer the download."""

import streamlit as st

from fmlada.comparison.methods import METHODS, methods_for
from fmlada.comparison.summary import MEAN
from fmlada.data.study import Study
from fmlada.export import Origin, Predictor, Report
from fmlada.export.bundle import USUAL_METHODS
from fmlada.export.model_file import to_json
from fmlada.export.predictor import RECOMMENDED
from fmlada.export.tables import OURS
from fmlada.ui import compare, jobs, options, pieces, state
from fmlada.ui.report_origin import built_in


def origin_of(study: Study) -> Origin:
    return (
        Origin.of_intake(st.session_state["intake"]) if study is state.choices().upload else built_in(state.choices())
    )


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


def prepare(origin: Origin, methods: list[str]) -> tuple[Predictor | None, Report | None]:
    """The model is fitted first, so it can be used while the evaluation runs."""
    study, threshold = origin.study, state.choices()[options.THRESHOLD]
    done = jobs.run("report", study, [pieces.tuning(RECOMMENDED), *map(pieces.held_out, methods)], "Prepare the report")
    predictor = Predictor.of_tuning(origin, done[RECOMMENDED]) if RECOMMENDED in done else None
    if predictor is None or any(key not in done for key in methods):
        return predictor, None
    held_out = {key: done[key] for key in methods}
    return predictor, Report(origin, predictor, held_out, compare.table_of(study, held_out, threshold), threshold)


def downloads(predictor: Predictor | None, report: Report | None) -> None:
    if report:
        st.markdown(compare.headline(report.origin.study, report.results, OURS, MEAN))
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
