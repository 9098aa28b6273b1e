"""The sections of the Compare page that have no slider."""

from dataclasses import replace

import streamlit as st

from fmlada.baselines import METHODS, OURS, RIVALS, methods_for
from fmlada.comparison.summary import MEAN
from fmlada.comparison.wording import CALIBRATION
from fmlada.data.samples import SAMPLES
from fmlada.data.study import Study
from fmlada.model_selection.nested import MOST_SITE_FOLDS, OUTER_FOLDS, SHUFFLES
from fmlada.ui.compare import charts
from fmlada.ui.core import controls, job_specs, jobs, live, options, state
from fmlada.ui.core.evidence import evidence_for
from fmlada.ui.core.waiting import wait_for
from fmlada.ui.core.widgets import Chart


def _method_picker(offered: list[str]) -> str:
    method = wanted if (wanted := state.choices()[options.METHOD]) in offered else OURS
    controls.menu(replace(options.METHOD, names={key: METHODS[key].name for key in offered}), method)
    return method


def _in_a_row(row: list[Chart]) -> None:
    """The first is wider, as it has the names."""
    for column, chart in zip(st.columns([1.6] + [1] * (len(row) - 1)), row, strict=True):
        with column:
            live.show(chart)


def methods(study: Study) -> None:
    choices, possible = state.choices(), methods_for(study)
    threshold, seed = choices[options.THRESHOLD], choices[options.SEED]
    number = choices[options.TASK] if choices[options.TASK] <= len(study.tasks) else 0
    task = (MEAN, *study.tasks)[number]
    with st.sidebar:
        controls.menu(options.METHODS_SHOWN, as_buttons=True)
        method = _method_picker(possible)
        controls.task_menu(options.TASK, "Task", dict(enumerate(["Mean over tasks", *study.tasks])), number)
        if study.classes:
            controls.menu(options.THRESHOLD, as_buttons=True)
        controls.seed_picker()
        st.caption(
            f"Nested {OUTER_FOLDS}-fold cross-validation, with each subject's rows kept together. Every method tunes "
            "itself inside each training fold, so the sliders of the other pages play no part here. Intervals are "
            "from a bootstrap over subjects, and leave out the variance of refitting."
        )
    wanted = possible if choices[options.METHODS_SHOWN] == "all" else (*job_specs.JOINING, *RIVALS, method)
    shown = [key for key in possible if key in wanted]

    is_stored = choices[options.DATA] in SAMPLES and seed == options.SEED.default
    stored = evidence_for(choices).held_out if is_stored else {}
    rest = [key for key in shown if key not in stored]
    with st.container():
        button = f"Run the comparison with {len(rest)} more methods" if stored else "Run the comparison"
        work = job_specs.evaluation(rest, seed=seed)
        done = jobs.run("compare", study, work, button, at_once=jobs.is_wanted("compare", study))
    found = stored | job_specs.evaluated(done, rest, seed=seed)
    if not (held_out := {key: found[key] for key in shown if key in found}):
        st.caption(
            f"{len(shown)} methods, each tuned {OUTER_FOLDS} times. FMLADA, alone and pooled come first, and results "
            "appear as they arrive."
        )
        return

    table = wait_for(charts.table_of, study, held_out, threshold)
    folds = charts.on_folds(held_out, is_stored or job_specs.is_settled(done, shown, seed))
    st.markdown(f"{charts.headline(study, table, method, task)} {folds}")
    _in_a_row(charts.metric_charts(study, table, task, shown))
    left, right = st.columns([3, 2])
    with left:
        if method in held_out:
            live.show(charts.forest_chart(study, table, method))
    with right:
        if study.classes:
            live.show(charts.roc_chart(study, held_out, task))
    if study.classes and method in held_out:
        if study.stages:
            live.show(charts.confusion_chart(study, method, held_out[method], threshold))
        shuffles = [job_specs.shuffle(method, draw) for draw in range(SHUFFLES)]
        with st.container():
            aucs = jobs.run("shuffle", study, shuffles, "Check with shuffled labels")
        if aucs:
            live.show(charts.shuffle_chart(table, method, list(aucs.values())))


def new_site(study: Study) -> None:
    if not study.tasks_are_sites:
        st.info("To leave a site out, the tasks must be two or more sites, each with people of its own.")
        return
    with st.sidebar:
        method = _method_picker([key for key in methods_for(study) if METHODS[key].serves_new_sites])
        if len(study.tasks) > MOST_SITE_FOLDS:  # With fewer, each site is a fold whatever the seed.
            controls.seed_picker()
        st.caption(
            "Each site in turn is left out whole, and scored by the overall rule of a model that was aligned, tuned "
            f"and calibrated on the others. Over {MOST_SITE_FOLDS} sites are left out in {MOST_SITE_FOLDS} groups."
        )
    choices = state.choices()
    work = job_specs.as_new_sites(study, method, seed=choices[options.SEED])
    held_out = evidence_for(choices).as_new if work.key == job_specs.as_new_sites(study).key else None
    with st.container():
        under_way = jobs.is_wanted("new_site", study)
        held_out = held_out or jobs.run("new_site", study, [work], "Leave each site out", under_way).get(work.key)
    if not held_out:
        st.caption("How would the model do at a site that was not in the study? Each site takes that part in turn.")
        return
    table = wait_for(charts.table_of, study, {method: held_out}, choices[options.THRESHOLD])
    st.markdown(charts.new_site_headline(study, table, method))
    metrics = [study.outcome.score_key, *(CALIBRATION if study.classes else ["rmse"])]
    _in_a_row([charts.task_chart(study, table, method, key, named=key == metrics[0]) for key in metrics])
