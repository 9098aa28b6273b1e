"""A choice must outlast late and interrupted runs."""

import threading
from io import BytesIO

import pandas as pd
from streamlit.testing.v1 import AppTest
from test_corrections import files, patients
from test_intake_evidence import CASE_MIX, TOWNS, strangers

from fmlada.ui.data import draft as drafts


def menu_page():
    import streamlit as st

    from fmlada.ui.core import inputs

    kept = st.session_state.setdefault("kept", {"task": "site"})
    inputs.take_changes()
    menu = inputs.one_of("task", ["none", "site", "ward"], kept["task"], lambda task: kept.update(task=task))
    st.selectbox("Task", **menu | st.session_state.get("instead", {}))


def test_no_run_writes_to_a_widget_and_a_value_changed_elsewhere_gets_a_new_one():
    app = AppTest.from_function(menu_page, default_timeout=30).run()
    first = app.selectbox[0].key
    assert not app.run().selectbox[0].proto.set_value
    app.selectbox[0].select("none").run()
    assert (app.session_state["kept"]["task"], app.selectbox[0].key) == ("none", first)
    app.session_state["kept"]["task"] = "ward"
    menu = app.run().selectbox[0]
    assert (menu.value, menu.proto.set_value) == ("ward", False)
    assert menu.key != first


def test_a_choice_is_taken_though_its_callback_is_dropped():
    app = AppTest.from_function(menu_page, default_timeout=30)
    app.session_state["instead"] = {"on_change": None}
    app.run().selectbox[0].select("none").run()
    assert app.session_state["kept"]["task"] == app.selectbox[0].value == "none"


def test_the_preview_of_a_replaced_run_does_not_undo_a_later_choice(monkeypatch):
    draft, building, chosen, build = drafts.Draft(), threading.Event(), threading.Event(), drafts.build
    draft.set_files(dict(files(trial=patients())))

    def slow_at_first(*arguments):
        if not building.is_set():
            building.set()
            chosen.wait(0.5)
        return build(*arguments)

    monkeypatch.setattr(drafts, "build", slow_at_first)
    replaced = threading.Thread(target=draft.preview)
    replaced.start()
    building.wait()
    draft.give("outcome", "sex")
    chosen.set()
    replaced.join()
    assert draft.preview().roles.outcome == "sex"


def test_a_reference_level_waits_while_it_cannot_apply():
    draft = drafts.Draft()
    draft.set_files(dict(files(trial=patients().assign(grade=lambda table: table.index % 3))))
    draft.give("outcome", "relapse")
    draft.give("reference", {"grade": "2"})
    for categorical, features in [(["grade"], ["grade = 0", "grade = 1"]), ([], ["grade"])]:
        draft.give("categorical", categorical)
        assert [name for name in draft.preview().intake.study.features if "grade" in name] == features


def test_a_possible_site_is_asked_about_until_the_task_is_chosen():
    draft = drafts.Draft(dict(files(trial=strangers(y=CASE_MIX, origin=TOWNS))))
    draft.give("positive", list(draft.preview().roles.positive))
    assert draft.preview().asks_for == "task"
    draft.give("task", None)
    assert draft.preview().intake


def test_a_lost_sheet_is_asked_about_until_the_sheets_are_chosen():
    table, workbook = patients().drop(columns=["pain", "site"]), BytesIO()
    with pd.ExcelWriter(workbook) as writer:
        for name, rows in {"A": table[:60], "B": table[60:120], "C": table[120:].add_prefix("Spalte ")}.items():
            rows.to_excel(writer, sheet_name=name, index=False)
    draft = drafts.Draft({"trial.xlsx": workbook.getvalue()})
    draft.give("outcome", "relapse")
    assert "A sheet would be lost" in str(draft.preview().error)
    draft.give("tables", ["A", "B"])
    assert draft.preview().intake.rows_used == 120
