"""The coordinator's end of an exchange: it addresses every site, stops at a refusal, and keeps the ledger."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fmlada._utils.typing import Ints
from fmlada.federation.messages import REFUSED, Exchange, Message
from fmlada.federation.record import Round

Tell = Callable[[str], None]  # Is told of each round. It may raise, to cancel.


class Link:
    def __init__(self, exchange: Exchange, sites: Sequence[str], tell: Tell) -> None:
        self._exchange, self._tell, self.sites = exchange, tell, list(sites)
        self.picks: dict[str, Ints] = {}  # Once the features are agreed, every request names them.
        self.rounds: list[Round] = []

    def ask(
        self,
        kind: str,
        own: Mapping[str, np.ndarray] = {},
        common: Mapping[str, np.ndarray] = {},
        facts: Mapping[str, Any] = {},
    ) -> dict[str, Message]:
        """The arrays of `own` have the sites along their last axis: no site is sent another's weights."""
        requests = {}
        for m, site in enumerate(self.sites):
            arrays = {name: np.array(values[..., m], order="C") for name, values in own.items()} | dict(common)
            requests[site] = Message(kind, arrays | ({"features": self.picks[site]} if self.picks else {}), dict(facts))
        start = time.perf_counter()
        answered = self._exchange(requests)
        replies = {site: answered[site] for site in self.sites}
        if refusals := [f"“{site}” refused. {r.facts['reason']}" for site, r in replies.items() if r.kind == REFUSED]:
            raise ValueError(" ".join(refusals))
        self.rounds.append(Round.of(requests, replies, time.perf_counter() - start))
        self._tell(f"Round {len(self.rounds)}: {kind}, {sum(self.rounds[-1].bytes_sent):,} bytes from the sites.")
        return replies

    def note(self, **found: Any) -> None:
        """Add to the ledger's entry for the last round."""
        self.rounds[-1] = replace(self.rounds[-1], **found)
