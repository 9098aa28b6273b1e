"""Long work in the background. It outlasts a change of page, can be cancelled, and ends with its visitor's session."""

import threading
import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from fmlada.data.study import Study
from fmlada.tuning.search import Tick

# Finished results. They depend on the study alone, and go when it goes.
_DONE: weakref.WeakKeyDictionary[Study, dict[Hashable, Any]] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class Piece:
    """One result to compute. It must not refer back to the study."""

    key: Hashable
    label: str
    ticks: int  # How often `compute` will call its tick.
    compute: Callable[[Study, Tick], Any]


class _CancelledError(Exception):
    pass


@dataclass(eq=False)
class _Progress:
    total: int
    ticks: int = 0
    finished: int = 0
    label: str = ""
    error: str = ""
    stopped: threading.Event = field(default_factory=threading.Event)

    def tick(self) -> None:
        if self.stopped.is_set():
            raise _CancelledError
        self.ticks += 1


@dataclass(eq=False)
class _Job:
    """Only the session holds this, so when the session goes, the work stops."""

    study: Study
    keys: list[Hashable]
    progress: _Progress


def results(study: Study) -> dict[Hashable, Any]:
    return _DONE.setdefault(study, {})


def _work(study: Study, pieces: list[Piece], progress: _Progress) -> None:
    try:
        for piece in pieces:
            progress.label = piece.label
            results(study)[piece.key] = piece.compute(study, progress.tick)
            progress.finished += 1
    except _CancelledError:
        pass
    except ValueError as error:
        progress.error = str(error)
    finally:
        progress.stopped.set()


def start(name: str, study: Study, pieces: list[Piece]) -> None:
    """Compute the pieces that are not done yet, in place of this visitor's last job of that name."""
    if f"job_{name}" in st.session_state:
        st.session_state[f"job_{name}"].progress.stopped.set()
    missing = [piece for piece in pieces if piece.key not in results(study)]
    progress = _Progress(sum(piece.ticks for piece in missing))
    job = st.session_state[f"job_{name}"] = _Job(study, [piece.key for piece in pieces], progress)
    weakref.finalize(job, progress.stopped.set)
    threading.Thread(target=_work, args=(study, missing, progress), daemon=True).start()


@st.fragment(run_every=0.4)
def _watch(name: str, progress: _Progress, finished: int) -> None:
    if progress.stopped.is_set() or progress.finished != finished:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(min(progress.ticks / max(progress.total, 1), 1.0), f"Working on {progress.label}")
        st.button("Cancel", key=f"cancel_{name}", on_click=progress.stopped.set)


def run(name: str, study: Study, pieces: list[Piece], button: str, at_once: bool = False) -> dict[Hashable, Any]:
    """Show a button that starts the work, or its progress. Return the results so far, for this study only."""
    job, keys = st.session_state.get(f"job_{name}"), [piece.key for piece in pieces]
    if job and (job.study is not study or job.keys != keys):
        del st.session_state[f"job_{name}"]  # Nobody can see it any more. What it has finished is kept.
        job.progress.stopped.set()
        job = None
    finished = job.progress.finished if job else 0  # Read first, so that no result goes unseen.
    done = {key: results(study)[key] for key in keys if key in results(study)}
    if len(done) == len(pieces):
        return done
    if at_once and not job:
        start(name, study, pieces)
        job = st.session_state[f"job_{name}"]
    if job and not (job.progress.stopped.is_set() and job.progress.finished == finished):
        _watch(name, job.progress, finished)
        return done
    if job and job.progress.error:
        st.error("This could not be computed.")
        st.text(job.progress.error)
    if st.button(button, key=f"start_{name}", type="primary"):
        start(name, study, pieces)
        st.rerun()
    return done
