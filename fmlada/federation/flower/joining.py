"""A site's part: check its rows, then stay connected to the coordinator until the study is done."""

import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from threading import Event
from typing import Any

import httpx
from flwr.supercore.constant import FLEET_HTTP_PUBLIC_KEY_HEADER

from fmlada.federation.flower import keys
from fmlada.federation.flower.credentials import Invitation, reading_paper, write_paper
from fmlada.federation.flower.envelope import as_header, opened
from fmlada.federation.flower.node import Answer, attend
from fmlada.federation.flower.runtime import LOG
from fmlada.federation.messages import Message
from fmlada.federation.reading import read_site
from fmlada.federation.site import Site

Tell = Callable[[str], None]

NOTES = "reading.log"
RETRY_SECONDS = 2
# A SuperLink refuses a key that it takes to be connected, which after a crash lasts for up to 60 s.
REFUSED_SECONDS = 90


def _check_same_rows(promise: Path, fingerprint: str) -> None:
    if promise.exists():
        with reading_paper(promise, "record of rows") as paper:
            served = paper["fingerprint"]
        if served != fingerprint:
            raise ValueError(
                "This site has answered for this study from other rows, and the difference between the answers could "
                "give patients away. Use the file that you used before."
            )


def _wait_for_coordinator(invitation: Invitation, tell: Tell) -> None:
    """Flower retries alike whatever is wrong. This says what is, and stops when waiting cannot help."""
    headers = {FLEET_HTTP_PUBLIC_KEY_HEADER: as_header(keys.public_half(invitation.key))}
    tell_once, address = cache(tell), invitation.address
    while True:
        try:
            reply = httpx.post(f"https://{address}/", headers=headers, verify=keys.trusting(invitation.certificate))
        except httpx.TransportError as error:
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


def join(
    invitation_file: Path, files: Sequence[str], folder: Path | None, opt_in: bool, tell: Tell, **own: Any
) -> None:
    invitation = Invitation.load(invitation_file)
    site_data, notes = read_site(files, invitation.plan, **own)
    folder = folder or invitation_file.with_name(f"site-{invitation.code}")
    promise, sent = folder / f"rows-{invitation.code}.json", folder / "sent.log"
    _check_same_rows(promise, site_data.fingerprint)
    folder.mkdir(0o700, parents=True, exist_ok=True)
    (folder / NOTES).write_text("".join(f"{note}\n" for note in notes), encoding="utf-8")
    site = Site(site_data, opt_in=opt_in, log=sent)
    for line in (*notes, f"The rows of {invitation.site} fit the study. All that it sends is listed in {sent}."):
        tell(line)

    def answer(request: bytes) -> bytes:
        # Promised only now, so that a wrong file can be put right until something is sent.
        if not promise.exists():
            write_paper(promise, "record of rows", fingerprint=site_data.fingerprint)
        _check_same_rows(promise, site_data.fingerprint)
        return site.answer(opened(request) or Message("unreadable")).to_bytes()

    _stay(invitation, answer, folder, tell)
    tell("The study is done.")
