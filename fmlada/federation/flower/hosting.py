"""The coordinator's part: open the study's port, and carry the protocol's rounds."""

import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fmlada.federation.flower.credentials import IDENTITY, STUDY, StudyFile, host_and_port
from fmlada.federation.flower.envelope import opened
from fmlada.federation.flower.link import open_run, superlink
from fmlada.federation.flower.proxy import Gate
from fmlada.federation.flower.rounds import Rounds
from fmlada.federation.messages import Exchange, Message


def _listener(address: str) -> socket.socket:
    try:
        return socket.create_server(host_and_port(address))
    except OSError as error:
        raise OSError(f"Cannot listen at {address}: {error.strerror}. See --listen.") from None


def _reply(name: str, data: bytes) -> Message:
    if reply := opened(data):
        return reply
    raise ValueError(f"The reply of {name} cannot be read. Is it running the same version of fmlada?")


@contextmanager
def hosted(
    folder: Path,
    wait: float,
    tell: Callable[[str], None],
    listen: str | None = None,
    check: Callable[[], None] = lambda: None,
) -> Iterator[Exchange]:
    """Leaving without an error tells the sites that the study is done. Otherwise they wait for it to resume."""
    study = StudyFile.read(folder / STUDY)
    with (
        _listener(listen or study.address) as listener,
        superlink(folder) as link,
        open_run(link, study.sites) as (grid, nodes),
        (gate := Gate(link, study.sites)).serving(listener, folder / IDENTITY),
    ):
        tell("Listening at {}:{}.".format(*listener.getsockname()))
        rounds = Rounds(grid, nodes, gate, wait, tell, check)

        def exchange(requests: dict[str, Message]) -> dict[str, Message]:
            replies = rounds.ask({name: request.to_bytes() for name, request in requests.items()})
            return {name: _reply(name, reply) for name, reply in replies.items()}

        yield exchange
        if staying := rounds.say_goodbye():
            tell(f"Could not tell {', '.join(staying)} that the study is done. Their commands can be stopped.")
