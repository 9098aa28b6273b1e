"""Load the solver, compiling it the first time, while the browser is still starting."""

import threading

import streamlit as st


def _first_fit() -> None:
    from threadpoolctl import threadpool_limits

    from fmlada.data.simulations import simulate
    from fmlada.fitting import fit, prepare
    from fmlada.settings import Settings

    # The matrices are small, and visitors have a thread each: more threads would only contend.
    threadpool_limits(1)
    fit(prepare(simulate(), "scale"), Settings(), trace=True)


_THREAD = threading.Thread(target=_first_fit, daemon=True)
start = _THREAD.start


def wait() -> None:
    if _THREAD.is_alive():
        with st.spinner(
            "Preparing the solver. The very first start compiles it, in about half a minute.", show_time=True
        ):
            _THREAD.join()
