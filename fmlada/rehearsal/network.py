"""A study's tasks as the sites of a federation, holding what their rules leave them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fmlada.arrays import Ints
from fmlada.data.study import Study
from fmlada.federation import simulation
from fmlada.federation.agreement import agree
from fmlada.federation.holding import Holding
from fmlada.federation.messages import FOLDS, Message
from fmlada.federation.plan import Plan
from fmlada.federation.site import Site
from fmlada.federation.site_rows import View
from fmlada.fitting import Prepared, prepare
from fmlada.rehearsal.traffic import NUMBER
from fmlada.text import shortened

ALIGN = "scale"
MOST = {"sites": 200, "features": 500, "weights (sites × features)": 10_000, "values (rows × features)": 3_000_000}


@dataclass(frozen=True, eq=False)
class Network:
    holdings: dict[str, Holding]
    notes: dict[str, list[str]]  # What each site's rules did.
    plan: Plan
    study: Study  # All the holdings together, in the agreed features. No real coordinator has this.
    fold: Ints  # The sites' own folds; -1 at a site that is not scored.
    may_opt_in: bool  # Whether every site has the patients to send X'X.

    def sites(self, opt_in: bool) -> dict[str, Site]:
        return {name: Site(holding, opt_in) for name, holding in self.holdings.items()}

    @property
    def bytes_at_home(self) -> list[int]:
        return [NUMBER * (holding.X.size + holding.y.size) for holding in self.holdings.values()]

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
    held, plan = simulation.holdings_of(study), simulation.plan_of(study)
    holdings = {name: holding for name, (holding, _) in held.items()}
    agreement = agree(plan, {name: Site(each, True).answer(Message("describe")) for name, each in holdings.items()})
    y, subject, fold = (
        np.concatenate([getattr(each, part) for each in holdings.values()]) for part in ("y", "subject", "fold")
    )
    X = np.vstack([View(each, agreement.picks[name]).X for name, each in holdings.items()])
    task = np.repeat(np.arange(len(holdings)), [len(each.y) for each in holdings.values()])
    together = Study(X, y, task, subject, tuple(agreement.encoding.features), study.tasks, study.classes)
    notes = {name: said for name, (_, said) in held.items()}
    return Network(holdings, notes, plan, together, fold, agreement.by_products)
