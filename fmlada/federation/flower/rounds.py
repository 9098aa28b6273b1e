"""One round over Flower's Grid: ask every site, and wait for them all."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from flwr.app import Message
from flwr.serverapp import Grid

from fmlada.federation.flower.envelope import GOODBYE, QUESTION, unwrap, wrap
from fmlada.federation.flower.proxy import Gate

TICK = 0.02  # Seconds between looks at the gate, which cost no call.
REMIND_EVERY = 30
GOODBYE_SECONDS = 20


class SitesLostError(ValueError):
    pass


@dataclass
class Rounds:
    grid: Grid
    nodes: dict[str, int]
    gate: Gate
    wait: float  # Seconds that a round may take.
    tell: Callable[[str], None]
    check: Callable[[], None]  # Called while waiting. It may raise.
    _joins_told: dict[str, int] = field(default_factory=dict)

    def _idle(self, names: Iterable[str]) -> list[str]:
        """Those that have sent all they had, and are asking for work."""
        time.sleep(TICK)
        self.check()
        for name, joins in dict(self.gate.joins).items():
            if self._joins_told.get(name) != joins:
                self.tell(f"{name} has joined{' again' * (name in self._joins_told)}.")
                self._joins_told[name] = joins
        return [name for name in names if name in self.gate.idle]

    def _send(self, name: str, kind: str, data: bytes) -> str:
        held = self.gate.idle.pop(name, None)
        [sent] = self.grid.push_messages([Message(wrap(data), self.nodes[name], kind)])
        if held:
            held.set_result(None)
        return sent

    def _reply_to(self, sent: str) -> bytes | None:
        for reply in self.grid.pull_messages([sent]):
            if reply.metadata.reply_to_message_id == sent and reply.has_content():
                return unwrap(reply)
        return None

    def ask(self, requests: dict[str, bytes]) -> dict[str, bytes]:
        """A site that restarts, or whose request or reply went astray, is asked again. Its answer is the same."""
        replies: dict[str, bytes] = {}
        sent: dict[tuple[str, int], str] = {}  # By site and connection: an earlier one may have left half a reply.
        began = reminded = time.monotonic()
        while missing := [name for name in requests if name not in replies]:
            now = time.monotonic()
            if now - began > self.wait:
                raise SitesLostError(f"No answer from {', '.join(missing)} in {self.wait:g} s. No model was fitted.")
            if now - reminded > REMIND_EVERY:
                self.tell(f"Waiting for {', '.join(missing)}, for up to {self.wait - (now - began):.0f} s more.")
                reminded = now
            for name in self._idle(missing):
                connection = name, self.gate.joins[name]
                if connection in sent and (reply := self._reply_to(sent[connection])) is not None:
                    replies[name] = reply
                else:
                    sent[connection] = self._send(name, QUESTION, requests[name])
        return {name: replies[name] for name in requests}

    def say_goodbye(self) -> list[str]:
        """Returns the sites that were not seen to leave."""
        told: set[str] = set()
        deadline = time.monotonic() + GOODBYE_SECONDS
        while (staying := [name for name in self.nodes if name not in told - self.gate.present]) and (
            time.monotonic() < deadline
        ):
            for name in self._idle(staying):
                self._send(name, GOODBYE, b"")
                told.add(name)
        return staying
