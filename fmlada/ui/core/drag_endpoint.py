"""The short way from a moving slider to its charts. A rerun of the whole page would take twice as long."""

import secrets
import time
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from fmlada.ui.core import options
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.registry import OPTIONS
from fmlada.ui.core.widgets import View, Widget

TOO_SLOW = 1.0  # Seconds of a core. A slider whose steps take longer is solved on release instead,
_REST = 20  # for this many times as long as a step took.
_MENUS = [option for option in OPTIONS.values() if isinstance(option, options.Menu)]


def _no_parts(_: Choices) -> list[Widget]:
    return []


@dataclass
class Follower:
    """What one visitor's page shows. Only that page knows the token, and it goes when the session goes."""

    view: View = _no_parts
    choices: Choices = field(default_factory=Choices)
    page: str | None = None
    token: str = field(default_factory=secrets.token_urlsafe)
    resting: dict[str, float] = field(default_factory=dict)  # Until when, for each slider.
    was_slow: bool = False

    def __post_init__(self) -> None:
        _FOLLOWERS[self.token] = self

    def turn_to(self, page: str, choices: Choices) -> None:
        """Call as a run begins. Another page or menu may bring another view, which the page sets later in the run."""
        if page != self.page or any(choices[menu] != self.choices[menu] for menu in _MENUS):
            self.view = _no_parts
        kinds = (options.DATA, options.SOLVER, options.LOSS)  # With another of these, it may be quick again.
        if choices.upload is not self.choices.upload or any(choices[kind] != self.choices[kind] for kind in kinds):
            self.resting = {}
        self.page, self.choices = page, choices

    def parts_at(self, texts: dict[str, str | float]) -> list[dict[str, Any]] | None:
        """The slider being moved is named last. None if it must wait for its release."""
        choices, moved, begin = self.choices.with_texts(texts), [*texts][-1], time.thread_time()
        if time.monotonic() < self.resting.get(moved, 0):
            return None
        parts = [part.data(choices) for part in self.view(choices)]
        took = time.thread_time() - begin
        if took > TOO_SLOW and self.was_slow:  # A single slow step may have been compiling something.
            self.resting[moved] = time.monotonic() + _REST * took
        self.was_slow = took > TOO_SLOW
        return parts


_FOLLOWERS: WeakValueDictionary[str, Follower] = WeakValueDictionary()


async def answer(request: Request) -> Response:
    try:
        asked = await request.json()
        return JSONResponse(await run_in_threadpool(_FOLLOWERS[asked["token"]].parts_at, dict(asked["values"])))
    except (LookupError, TypeError, ValueError, OverflowError, ClientDisconnect):
        return Response(status_code=400)
