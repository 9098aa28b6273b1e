"""A site's part: stay connected to the coordinator until the study is done."""

import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from threading import Event

import httpx
from flwr.supercore.constant import FLEET_HTTP_PUBLIC_KEY_HEADER

from fmlada.federation.flower import keys
from fmlada.federation.flower.credentials import Invitation
from fmlada.federation.flower.envelope import as_header, opened
from fmlada.federation.flower.node import Answer, attend
from fmlada.federation.flower.runtime import LOG
from fmlada.federation.messages import Message
from fmlada.federation.site_folder import SiteFolder

Tell = Callable[[str], None]

RETRY_SECONDS = 2
# A SuperLink refuses a key that it takes to be connected, which after a crash lasts for up to 60 s.
REFUSED_SECONDS = 90


def _wait_for_coordinator(invitation: Invitation, tell: Tell) -> None:
    """Flower retries alike whatever is wrong. This says what is, and stops when waiting cannot help."""
    headers = {FLEET_HTTP_PUBLIC_KEY_HEADER: as_header(keys.public_half(invitation.key))}
    tell_once, address = cache(tell), invitation.address
    while True:
        try:
            reply = httpx.post(f"https://{address}/", headers=headers, verify=keys.trusting(invitation.certificate))
        except httpx.TransportError as error:
            # httpx gives a proxy's refusal as its status and reason. One of 500 or more means that nobody is there yet.
            if isinstance(error, httpx.ProxyError) and str(error).startswith("4"):
                raise ValueError(
                    f"The proxy in HTTPS_PROXY refuses to connect to {address} ({error}). If it wants a login, set "
                    "HTTPS_PROXY to http://USER:PASSWORD@HOST:PORT. Otherwise ask for that address to be allowed."
                ) from None
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise ValueError(
                    f"The server at {address} does not show this invitation's certificate, or that has expired. It "
                    "may be running another study, or a proxy may be opening the connection. Nothing was sent to it."
                ) from None
            tell_once(f"Waiting for the coordinator at {address}.")
            time.sleep(RETRY_SECONDS)
            continue
        if reply.status_code == httpx.codes.UNAUTHORIZED:
            raise ValueError("The coordinator does not know this invitation's key. Ask for the current invitation.")
        return


def _stay(invitation: Invitation, answer: Answer, folder: Path, tell: Tell) -> None:
    joined = Event()

    def on_joining() -> None:
        joined.set()
        tell("Connected.")

    deadline = None
    while True:
        _wait_for_coordinator(invitation, tell)
        joined.clear()
        if attend(invitation.address, invitation.certificate, invitation.key, answer, on_joining, folder):
            return
        if joined.is_set():
            deadline = None
            tell("The connection ended before the study was done.")
        elif deadline is None:
            deadline = time.monotonic() + REFUSED_SECONDS
            tell(f"Not accepted yet, as is usual for a minute after a crash. Trying for {REFUSED_SECONDS} s.")
        elif time.monotonic() > deadline:
            raise ValueError(
                "The coordinator does not accept this site. Check that it is not running twice, and that both "
                f"clocks are right to 5 s. Flower's own messages are in “{folder / LOG}”."
            )
        time.sleep(RETRY_SECONDS)


def join(invitation: Invitation, site: SiteFolder, tell: Tell) -> None:
    def answer(request: bytes) -> bytes:
        return site.answer(opened(request) or Message("unreadable")).to_bytes()

    _stay(invitation, answer, site.path, tell)
