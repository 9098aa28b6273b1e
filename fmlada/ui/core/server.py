"""What the dashboard adds to Streamlit's web server."""

import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files
from pathlib import Path

import streamlit as st
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.responses import FileResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from fmlada.ui.core import drag_endpoint, shell, warm_up
from fmlada.ui.study_file import handover


def _own_pages_only(app: ASGIApp) -> ASGIApp:
    """Refuse sockets opened by another site's page. Streamlit would ask an outside host before refusing them."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            headers = Headers(scope=scope)
            if "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host"):
                return await send({"type": "websocket.close", "code": 1008})
        return await app(scope, receive, send)

    return guarded


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    warm_up.start()
    link = handover.offer()
    address = f"http://localhost:{st.get_option('server.port')}{link}"
    if link:
        print(f"\n  This link opens your study, once: {address}", flush=True)
    if not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    yield


def _script(path: Path, lifetime: int) -> Route:
    # Compressing would take longer than sending to the same machine.
    headers = {"Content-Encoding": "identity", "Cache-Control": f"max-age={lifetime}"}
    return Route(f"/fmlada/{path.name}", lambda _: FileResponse(path, media_type="text/javascript", headers=headers))


ROUTES = [
    _script(Path(str(files("plotly") / "package_data" / "plotly.min.js")), lifetime=3600),
    *(_script(path, lifetime=0) for path in shell.STATIC.glob("*.js")),
    Route("/fmlada/follow", drag_endpoint.answer, methods=["POST"]),
]
MIDDLEWARE = [Middleware(_own_pages_only)]
