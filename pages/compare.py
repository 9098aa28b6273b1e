"""Does federating help? Every method by nested cross-validation, on the same folds."""

from dataclasses import replace

import streamlit as st

from fmlada.baselines import methods_for
from fmlada.comparison.summary import MEAN
from fmlada.model_selection.nested import OUTER_FOLDS, SHUFFLES
from fmlada.ui.compare import charts as compare
from fmlada.ui.core import controls, job_specs, jobs, live, options, state
from fmlada.ui.core.waiting import wait_for

study = controls.study_picker()
methods, choices = methods_for(study), state.choices()
method = choices[options.METHOD] if choices[options.METHOD] in methods else options.METHOD.default
threshold = choices[options.THRESHOLD]
number = choices[options.TASK] if choices[options.TASK] <= len(study.tasks) else 0
task = (MEAN, *study.tasks)[number]

with st.sidebar:
    controls.menu(replace(options.METHOD, names={key: options.METHOD.names[key] for key in methods}), method)
    controls.task_menu(options.TASK, "Task", dict(enumerate(["Mean over tasks", *study.tasks])), number)
    if study.classes:
        controls.menu(options.THRESHOLD, as_buttons=True)
    st.caption(
        f"Nested {OUTER_FOLDS}-fold cross-validation, with each subject's rows kept together. Every method tunes "
        "itself inside each training fold, so the sliders of the other pages play no part here. Intervals are from "
        "a bootstrap over subjects, and leave out the variance of refitting."
    )

with st.container():
    done = job_specs.evaluated(jobs.run("compare", study, job_specs.evaluation(methods), "Run the comparison"), methods)
if not done:
    st.caption(f"{len(methods)} methods, each tuned {OUTER_FOLDS} times. Results appear as they arrive.")
    st.stop()

table = wait_for(compare.table_of, study, done, threshold)
st.markdown(compare.headline(study, table, method, task))
charts = compare.metric_charts(study, table, task, methods)
for column, chart in zip(st.columns([1.6] + [1] * (len(charts) - 1)), charts, strict=True):
    with column:
        live.show(chart)

left, right = st.columns([3, 2])
with left:
    if method in done:
        live.show(compare.forest_chart(study, table, method))
with right:
    if study.classes:
        live.show(compare.roc_chart(study, done, task))
if study.classes and method in done:
    if study.stages:
        live.show(compare.confusion_chart(study, method, done[method], threshold))
    shuffles = [job_specs.shuffle(method, draw) for draw in range(SHUFFLES)]
    with st.container():
        aucs = jobs.run("shuffle", study, shuffles, "Check with shuffled labels")
    if aucs:
        live.show(compare.shuffle_chart(table, method, list(aucs.values())))
