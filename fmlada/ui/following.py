"""The short way from a moving slider to its charts. A rerun of the whole page would take twice as long."""

import secrets
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from fmlada.ui.choices import Choices
from fmlada.ui.parts import View


@dataclass
class Follower:
    """What one visitor's page shows. Only that page knows the token, and it goes when the session goes."""

    view: View
    choices: Choices
    token: str = field(default_factory=secrets.token_urlsafe)

    def __post_init__(self) -> None:
        _FOLLOWERS[self.token] = self

    def parts_at(self, texts: dict[str, str]) -> list[dict[str, Any]]:
        choices = self.choices.with_texts(texts)
        return [part.data(choices) for part in self.view(choices)]


_FOLLOWERS: WeakValueDictionary[str, Follower] = WeakValueDictionary()


async def answer(request: Request) -> Response:
    try:
        asked = await request.json()
        return JSONResponse(await run_in_threadpool(_FOLLOWERS[asked["token"]].parts_at, dict(asked["values"])))
    except (KeyError, TypeError, ValueError):
        return Response(status_code=400)
