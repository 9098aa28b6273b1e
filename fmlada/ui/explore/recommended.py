"""The one default model and its performance, which Explore and Tune show in place of the sliders' fit."""

from dataclasses import replace

import streamlit as st

from fmlada.baselines import OURS
from fmlada.comparison.summary import MEAN
from fmlada.data.study import Study
from fmlada.figures.weights import round_limit, weights_figure
from fmlada.ui.compare import charts as compare
from fmlada.ui.core import job_specs, jobs, live, options, state
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.evidence import evidence_for, recommended_model
from fmlada.ui.core.waiting import wait_for
from fmlada.ui.core.widgets import Chart
from fmlada.ui.explore.charts import weights_chart


def is_shown() -> bool:
    return state.choices()[options.SHOWN] == "recommended"


def model_chart(study: Study, height: str) -> Chart:
    """It has the key of the sliders' fit, which so takes its place as soon as a slider is dragged."""
    model = recommended_model(study)
    chart = weights_chart(study, Choices(), model.G, height)
    figure = weights_figure(study, model.G, model.alignment.measured, round_limit(model.G))
    return replace(chart, figure=figure, title=f"Recommended: {chart.title}")


def show_performance(study: Study) -> None:
    st.markdown(
        "This is the model of Compare, Clinic and Report: the good cells of the grid are averaged, and the fewest "
        "features that predict like that average are kept. No one setting gives it. Move a slider to leave it."
    )
    if not (held_out := evidence_for(state.choices()).held_out):
        work = job_specs.evaluation(job_specs.JOINING)
        if len(jobs.run("recommended", study, work, "Test this model", at_once=True)) == len(work):
            st.rerun()
        return
    table = wait_for(compare.table_of, study, held_out, options.THRESHOLD.default)
    st.markdown(compare.headline(study, table, OURS, MEAN))
    live.show(compare.task_chart(study, table, OURS, study.outcome.score_key))
