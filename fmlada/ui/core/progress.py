"""How work in a thread of its own says how far it has come, and learns that nobody wants it any more."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

from fmlada._utils.parallel import Tick

Result = TypeVar("Result")


@dataclass
class Lease:
    """How long somebody may still want some work."""

    ends: float = math.inf  # By `time.monotonic`.


@dataclass(eq=False)
class Progress:
    label: str = ""
    total: int = 0  # How many ticks there will be; 0 if that is not known.
    ticks: int = 0
    stopped: threading.Event = field(default_factory=threading.Event)
    lease: Lease = field(default_factory=Lease)

    @property
    def share(self) -> float:
        return min(self.ticks / self.total, 1.0) if self.total else 0.0

    def check(self) -> None:
        if self.stopped.is_set() or time.monotonic() > self.lease.ends:
            raise CancelledError

    def tick(self) -> None:
        self.check()
        self.ticks += 1

    def start(self, work: Callable[[], Result]) -> Future[Result]:
        """The thread is a daemon, unlike a pool's, so that Ctrl+C does not wait for a long fit."""
        future: Future[Result] = Future()

        def run() -> None:
            _CURRENT.set(self)
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=run, name="fmlada work", daemon=True).start()
        return future


_CURRENT: ContextVar[Progress] = ContextVar("progress")


def _current() -> Progress:
    return _CURRENT.get(None) or Progress()  # During a drag, nobody is watching.


@contextmanager
def working_on(label: str, ticks: int = 0) -> Iterator[Tick]:
    """Name what this thread is doing. The tick that it gives may be called from any thread."""
    progress = _current()
    progress.check()
    before = progress.label, progress.total, progress.ticks
    progress.label, progress.total, progress.ticks = label, ticks, 0
    yield progress.tick
    progress.label, progress.total, progress.ticks = before


@contextmanager
def site_data(lock: threading.Lock) -> Iterator[None]:
    """Like `with lock`, but the wait can be cancelled."""
    while not lock.acquire(timeout=0.1):
        _current().check()
    try:
        yield
    finally:
        lock.release()
