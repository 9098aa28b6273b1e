"""Run the real protocol at one setting, and keep from its messages what there is to see in each round."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fmlada.arrays import Floats
from fmlada.evaluation.metrics import ratio
from fmlada.federation.coordinator import coordinate
from fmlada.federation.messages import Message, stacked
from fmlada.federation.outline import Outline, outline_of
from fmlada.federation.record import Record
from fmlada.federation.simulation import in_process
from fmlada.rehearsal.network import ALIGN, Network
from fmlada.settings import Settings
from fmlada.tuning.grid import Grid
from fmlada.tuning.search import Tick

Messages = dict[str, Message]


class Frame(NamedTuple):
    """`act` is the round's kind, but "folds" for a step of the fold fits alone, and "calibrate" for a first assess."""

    act: str
    sent: Floats  # One part of the replies: (features, sites) in aligned units, or a number a site.
    model: Floats  # The coordinator's G once it has the replies.


@dataclass(frozen=True, eq=False)
class Replay:
    record: Record
    frames: list[Frame]


class _Listener:
    """An exchange that takes notes."""

    def __init__(self, network: Network, opt_in: bool) -> None:
        self._exchange, self._study = in_process(network.sites(opt_in)), network.study
        self._outline: Outline
        self.heard: list[tuple[str, Floats]] = []
        self.models = [np.zeros((len(self._study.features), len(self._study.tasks)))]  # As each round began.

    def __call__(self, requests: Messages) -> Messages:
        replies, asked = self._exchange(requests), next(iter(requests.values()))
        if any(reply.kind != asked.kind for reply in replies.values()):
            return replies  # A refusal, which the coordinator reports.
        self.heard.append(self._sent(asked, replies))
        if asked.kind == "step":
            self.models.append(stacked(requests, "model") / self._outline.unit)
        elif asked.kind == "score":
            self.models.append(stacked(requests, "rules")[0, 0] / self._outline.unit)
        else:
            self.models.append(self.models[-1])
        return replies

    def _sent(self, asked: Message, replies: Messages) -> tuple[str, Floats]:
        if asked.kind == "describe":
            return "describe", np.array([reply.facts["patients"] for reply in replies.values()], dtype=float)
        if asked.kind == "summarise":
            self._outline = outline_of(replies, 0, ALIGN, not self._study.classes)
            pull, squares, energy = (stacked(replies, name)[0] for name in ("pull", "squares", "energy"))
            return "summarise", np.nan_to_num(ratio(pull, np.sqrt(squares * energy)))
        if asked.kind == "step":
            if asked["sets"][0] > 0:
                return "folds", self.heard[-1][1]
            return "step", stacked(replies, "weights")[0] / self._outline.unit
        if asked.kind == "score":
            won, possible = (stacked(replies, name).reshape(-1, len(replies)) for name in ("won", "possible"))
            return "score", ratio(won.sum(axis=0), possible.sum(axis=0))
        if "nested" in asked.arrays:
            return "assess", stacked(replies, "value")
        return "calibrate", stacked(replies, "slope")


def replay(network: Network, settings: Settings, opt_in: bool, tick: Tick = lambda: None) -> Replay:
    listener, grid = _Listener(network, opt_in), Grid().fixing(settings.p, settings.lam_ratio, settings.sharing)
    record = coordinate(listener, network.study.tasks, network.plan, grid, tell=lambda _: tick()).record
    # The coordinator shows what it made of a round only in its next request.
    after = [*listener.models[2:], listener.models[-1]]
    return Replay(record, [Frame(*heard, model) for heard, model in zip(listener.heard, after, strict=True)])
