"""The coordinator's end of an exchange: it addresses every site, stops at a refusal, and keeps the ledger."""

import time
from collections.abc import Callable, Sequence

from fmlada.federation.messages import REFUSED, Exchange, Message
from fmlada.federation.record import Round

Tell = Callable[[str], None]  # Is told of each round. It may raise, to cancel.


class Link:
    def __init__(self, exchange: Exchange, sites: Sequence[str], tell: Tell) -> None:
        self._exchange, self._tell, self.sites = exchange, tell, list(sites)
        self.rounds: list[Round] = []

    def ask_all(self, request: Message) -> list[Message]:
        return self.ask([request] * len(self.sites))

    def ask(self, own: Sequence[Message]) -> list[Message]:
        """A request for each site, and their replies in the same order."""
        requests, kind = dict(zip(self.sites, own, strict=True)), own[0].kind
        start = time.perf_counter()
        answered = self._exchange(requests)
        replies = {site: answered[site] for site in self.sites}
        if refusals := [f"“{site}” refused. {r.facts['reason']}" for site, r in replies.items() if r.kind == REFUSED]:
            raise ValueError(" ".join(refusals))
        self.rounds.append(Round.of(requests, replies, time.perf_counter() - start))
        self._tell(f"Round {len(self.rounds)}: {kind}, {sum(self.rounds[-1].bytes_sent):,} bytes from the sites.")
        return list(replies.values())
