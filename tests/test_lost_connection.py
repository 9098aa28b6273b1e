"""Work goes on through a short loss of the connection, without starting again."""

import threading

from streamlit.testing.v1 import AppTest

from fmlada.data.simulations import simulate
from fmlada.ui.core import jobs

PATIENCE = 60  # Seconds. Only a failing test waits.


def page():
    import streamlit as st

    from fmlada.ui.core import jobs

    jobs.carry_on()
    st.text(len(jobs.run("work", st.session_state.study, st.session_state.pieces, "Start", at_once=True)))


def test_a_connection_that_comes_back_in_time_costs_no_work(monkeypatch):
    may_end, starts = threading.Event(), []

    def compute(_study, tick):
        starts.append(True)
        may_end.wait(PATIENCE)
        tick()

    app = AppTest.from_function(page, default_timeout=PATIENCE)
    app.session_state.study, app.session_state.pieces = simulate(), [jobs.JobSpec("one", "one", 1, compute)]
    job = app.run().session_state.jobs["work"]
    monkeypatch.setattr(jobs, "GRACE", -1)  # So that the work would end at its next tick, but for the next run.
    jobs._end_soon(job.progress.lease)
    monkeypatch.setattr(jobs, "_connection", jobs.Lease)
    app.run()
    may_end.set()
    job.future.result(PATIENCE)
    assert (app.run().text[0].value, len(starts)) == ("1", 1)
