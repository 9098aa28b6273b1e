"""A study's tasks as the sites of a federation, and a run of the real protocol among them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fmlada._utils.parallel import Tick, no_tick
from fmlada._utils.text import shortened
from fmlada._utils.typing import Floats, Ints
from fmlada.data.study import Study
from fmlada.federation import simulation
from fmlada.federation.coordinator import coordinate
from fmlada.federation.messages import FOLDS, Message, stacked
from fmlada.federation.plan import Plan
from fmlada.federation.record import Record
from fmlada.federation.schema import agree
from fmlada.federation.simulation import in_process
from fmlada.federation.site import Site
from fmlada.federation.site_data import SiteData
from fmlada.federation.site_rows import View
from fmlada.federation.sufficient_statistics import SufficientStatistics, statistics_of
from fmlada.fitting import Prepared, Settings, prepare
from fmlada.metrics.scores import ratio
from fmlada.model_selection.grid import Grid
from fmlada.ui.federation.traffic import NUMBER

ALIGN = "scale"
MOST = {"sites": 200, "features": 500, "weights (sites × features)": 10_000, "values (rows × features)": 3_000_000}


@dataclass(frozen=True, eq=False)
class Network:
    sites_data: dict[str, SiteData]
    notes: dict[str, list[str]]  # What each site's rules did.
    plan: Plan
    study: Study  # All the holdings together, in the agreed features. No real coordinator has this.
    fold: Ints  # The sites' own folds; -1 at a site that is not scored.
    may_opt_in: bool  # Whether every site has the patients to send X'X.

    def sites(self, opt_in: bool) -> dict[str, Site]:
        return {name: Site(site_data, opt_in) for name, site_data in self.sites_data.items()}

    @property
    def bytes_at_home(self) -> list[int]:
        return [NUMBER * (site_data.X.size + site_data.y.size) for site_data in self.sites_data.values()]

    def excused(self, what: str) -> list[str]:
        """The sites that the simulation lets off a rule, by `what` their notes say that a real site would do."""
        opening = f"A real site would {what}"
        named = zip(shortened(tuple(self.notes), 32), self.notes.values(), strict=True)
        return [site for site, notes in named if any(note.startswith(opening) for note in notes)]

    def without(self, *folds: int) -> Prepared:
        return prepare(self.study, ALIGN, ~np.isin(self.fold, folds))

    @cached_property
    def prepared(self) -> Prepared:
        return self.without()

    @cached_property
    def trainings(self) -> list[Prepared]:
        return [self.without(k) for k in range(FOLDS)]


def check_size(study: Study) -> None:
    sites, features = len(study.tasks), len(study.features)
    for (what, most), size in zip(MOST.items(), (sites, features, sites * features, study.X.size), strict=True):
        if size > most:
            raise ValueError(f"This page simulates at most {most:,} {what}, and this study has {size:,}.")


def _memberships(study: Study) -> tuple[Ints, Ints, Ints]:
    """Each pair of a person and a task, sorted by person: the persons, the tasks, and each row's pair."""
    pairs, of_row = np.unique(study.subject * len(study.tasks) + study.task, return_inverse=True)
    return pairs // len(study.tasks), pairs % len(study.tasks), of_row


def shared_people(study: Study) -> int:
    return int(np.sum(np.bincount(_memberships(study)[0]) > 1))


def dealt_out(study: Study) -> Study:
    """Whoever is in several tasks stays in one of them, drawn by lot."""
    person, _, of_row = _memberships(study)
    order = np.random.default_rng(0).permutation(len(person))
    return study.take(np.isin(of_row, order[np.unique(person[order], return_index=True)[1]]))


def network_of(study: Study) -> Network:
    check_size(study)
    held, plan = simulation.data_of_sites(study), simulation.plan_of(study)
    sites_data = {name: site_data for name, (site_data, _) in held.items()}
    agreement = agree(plan, {name: Site(each, True).answer(Message("describe")) for name, each in sites_data.items()})
    y, subject, fold = (
        np.concatenate([getattr(each, part) for each in sites_data.values()]) for part in ("y", "subject", "fold")
    )
    X = np.vstack([View(each, agreement.picks[name]).X for name, each in sites_data.items()])
    task = np.repeat(np.arange(len(sites_data)), [len(each.y) for each in sites_data.values()])
    together = Study(X, y, task, subject, tuple(agreement.encoding.features), study.tasks, study.outcome)
    notes = {name: said for name, (_, said) in held.items()}
    return Network(sites_data, notes, plan, together, fold, agreement.by_products)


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
        self._outline: SufficientStatistics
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
            self._outline = statistics_of(replies, 0, ALIGN, self._study.outcome)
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


def replay(network: Network, settings: Settings, opt_in: bool, tick: Tick = no_tick) -> Replay:
    listener, grid = _Listener(network, opt_in), Grid().fixing(settings.p, settings.lam_ratio, settings.sharing)
    record = coordinate(listener, network.study.tasks, network.plan, grid, tell=lambda _: tick()).record
    # The coordinator shows what it made of a round only in its next request.
    after = [*listener.models[2:], listener.models[-1]]
    return Replay(record, [Frame(*heard, model) for heard, model in zip(listener.heard, after, strict=True)])
