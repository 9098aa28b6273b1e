"""The one port that sites reach: a reverse proxy that passes only registered keys, and only to the Fleet API.

A SuperLink serves its Control API, which has no authentication, on the same port as its Fleet API. So it stays on
loopback, behind this. It is the SuperLink that checks each request's signature.
"""

import asyncio
import socket
import threading
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import httpx
import uvicorn
from flwr.supercore.constant import FLEET_HTTP_PUBLIC_KEY_HEADER
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from fmlada.federation.flower.envelope import as_header
from fmlada.federation.flower.keys import trusting
from fmlada.federation.flower.runtime import Runtime

FLEET_CALLS = {
    *("activate-node", "deactivate-node", "send-node-heartbeat", "get-run", "get-fab"),
    *("pull-messages", "push-messages", "pull-object", "push-object", "confirm-message-received"),
}
# A SuperNode that is told of no work sleeps for 3 s. Holding its call until there is some makes a round several
# times quicker. It gives a call up after 30 s.
HOLD_SECONDS = 20


class Gate:
    def __init__(self, link: Runtime, public_keys: dict[str, str]) -> None:
        self._names = {as_header(key): name for name, key in public_keys.items()}
        trust = trusting(link.certificate.decode())
        self._link = httpx.AsyncClient(base_url=f"https://{link.address}", verify=trust, timeout=30, trust_env=False)
        self.idle: dict[str, Future[None]] = {}  # Sites whose call for work is held. A result lets the call go on.
        self.joins: Counter[str] = Counter()
        self.present: set[str] = set()

    async def _forward(self, request: Request, call: str) -> httpx.Response:
        headers = [(key, value) for key, value in request.headers.raw if key.startswith((b"flwr-", b"content-type"))]
        return await self._link.post(f"/v1/fleet/{call}", content=await request.body(), headers=headers)

    async def _hold(self, name: str) -> None:
        work = self.idle[name] = Future()
        await asyncio.wait([asyncio.wrap_future(work)], timeout=HOLD_SECONDS)
        if self.idle.get(name) is work:
            self.idle.pop(name, None)

    async def _pass(self, request: Request) -> Response:
        name = self._names.get(request.headers.get(FLEET_HTTP_PUBLIC_KEY_HEADER, ""))
        call = request.path_params["path"].removeprefix("v1/fleet/")
        if name is None:
            return Response(status_code=401)
        if call not in FLEET_CALLS:
            return Response(status_code=404)
        try:
            reply = await self._forward(request, call)
            if reply.is_success and call == "pull-messages" and not reply.content:
                await self._hold(name)
                reply = await self._forward(request, call)
        except httpx.TransportError:
            return Response(status_code=502)
        if reply.is_success and call == "activate-node":
            self.joins[name] += 1
            self.present.add(name)
        if reply.is_success and call == "deactivate-node":
            self.present.discard(name)
        return Response(reply.content, reply.status_code, media_type=reply.headers.get("content-type"))

    @asynccontextmanager
    async def _lifespan(self, _app: Starlette) -> AsyncIterator[None]:
        async with self._link:
            yield

    @contextmanager
    def serving(self, listener: socket.socket, identity: Path) -> Iterator[None]:
        """`identity` holds the certificate and its key."""
        config = uvicorn.Config(
            Starlette(routes=[Route("/{path:path}", self._pass, methods=["POST"])], lifespan=self._lifespan),
            ssl_certfile=identity,
            ws="none",
            server_header=False,
            log_level="critical",
            timeout_graceful_shutdown=0,
        )
        config.load()
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield
        finally:
            server.should_exit = True
            thread.join()
