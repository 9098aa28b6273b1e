"""Work that a page cannot go on without. It shows progress if it is slow, and stops if the visitor moves on."""

import time
from collections.abc import Callable
from concurrent.futures import wait
from contextvars import ContextVar
from typing import Any

import streamlit as st

from fmlada.ui.core import warm_up
from fmlada.ui.core.progress import Progress, Result

_UNNOTICED, _REFRESH = 0.5, 0.25  # Seconds.
_PLACE: ContextVar[Any] = ContextVar("place")


def reserve_place() -> None:
    """Once in each run. A bar that came and went among the charts would make Streamlit rebuild them."""
    _PLACE.set(st.container(key="progress").empty())


def wait_for(compute: Callable[..., Result], *arguments: Any) -> Result:
    """`compute` runs in another thread, so it must make no Streamlit call."""
    progress, begin = Progress("Working"), time.monotonic()
    future = progress.start(lambda: compute(*arguments))
    try:
        if not wait([future], _UNNOTICED).done:
            while not future.done():
                label = warm_up.NOTICE if warm_up.compiling() else progress.label
                # A Streamlit call raises if the visitor has changed something, or gone.
                _PLACE.get().progress(progress.share, f"{label} · {time.monotonic() - begin:.0f} s")
                wait([future], _REFRESH)
            _PLACE.get().empty()
        return future.result()
    finally:
        progress.stopped.set()
