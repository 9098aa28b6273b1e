"""The federated methods, each as a grid of settings, a run of rounds, and the size of its messages."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, product, repeat
from typing import Any

import numpy as np

from fmlada.arrays import Floats
from fmlada.baselines import cocoa, dgsp, dnsp, dsml, fedavg, mocha, pursuit
from fmlada.baselines.grids import RIDGES, in_every_task
from fmlada.baselines.primal_dual import LAMS
from fmlada.baselines.squares import square_loss
from fmlada.fitting import Prepared, fit, lam_of
from fmlada.maths.penalty import Penalty
from fmlada.rehearsal.network import Network
from fmlada.rehearsal.traffic import Trip, admm_trip, opening, our_opening
from fmlada.settings import Settings
from fmlada.solvers import admm
from fmlada.solvers.job import Job
from fmlada.tuning.grid import Grid

ROUNDS = 40
_RIDGES, _LAMS = RIDGES[::4], LAMS[::3]  # Thinned, since each gets a whole run of its own.


@dataclass(frozen=True)
class Entrant:
    name: str
    settings: Sequence[Any]
    run: Callable[[Prepared, Any, Floats], Iterable[Floats]]  # G after each round, given `Conditions.work`.
    trip: Callable[[int], Trip] | None  # From the number of features. None if the opening is all there is.
    quick_ends: Callable[[Prepared], Floats] | None = None  # The last G of every setting at once.
    opening: Callable[[int], Trip] = opening
    waits: bool = True
    takes_continuous: bool = True

    def history(self, prepared: Prepared, setting: Any, work: Floats) -> list[Floats]:
        return list(islice(self.run(prepared, setting, work), ROUNDS)) or [np.zeros(prepared.feature_means.shape)]

    def ends(self, prepared: Prepared) -> Floats:
        if self.quick_ends:
            return self.quick_ends(prepared)
        work = np.ones((ROUNDS, len(prepared.ys)))
        return np.array([self.history(prepared, setting, work)[-1] for setting in self.settings])


def _admm(prepared: Prepared, settings: Settings, _: Floats) -> Iterable[Floats]:
    job = Job(prepared.problem, Penalty(settings.p, lam_of(prepared, settings), settings.sharing))
    return (step.G for step in admm.iterate(job)) if job.penalty.lam > 0 else ()


def _our_ends(prepared: Prepared) -> Floats:
    return Grid().fit(prepared.problem)[0]


def _fedavg(prepared: Prepared, ridge: float, work: Floats) -> Iterable[Floats]:
    shared = fedavg.rounds(prepared, repeat(ridge, len(work)), work=work)
    return in_every_task(np.array(list(shared)), len(prepared.ys))


def _pursuit(name: str, site_step: pursuit.SiteStep) -> Entrant:
    def run(prepared: Prepared, setting: tuple[float, int], _: Floats) -> Iterable[Floats]:
        sites, (ridge, rounds) = list(map(square_loss, prepared.Xs, prepared.ys)), setting
        return islice(pursuit.rounds(sites, ridge, site_step), rounds)

    settings = list(product(pursuit.RIDGES, pursuit.ROUND_COUNTS))
    return Entrant(name, settings, run, lambda d: Trip(d, d), partial(pursuit.candidates, site_step=site_step))


ENTRANTS = {
    "admm": Entrant("FMLADA", Grid().settings, _admm, admm_trip, _our_ends, our_opening),
    "descent": Entrant(
        "FMLADA, X'X sent", Grid().settings, lambda prepared, settings, _: [fit(prepared, settings).G], None,
        _our_ends, partial(our_opening, opt_in=True),
    ),
    "fedavg": Entrant("FedAvg", list(_RIDGES), _fedavg, lambda d: Trip(d, d), waits=False, takes_continuous=False),
    "dsml": Entrant(
        "DSML", range(len(dsml.THRESHOLDS) * len(dsml.LAM_RATIOS)),
        lambda prepared, cell, _: [dsml.candidates(prepared)[cell]], lambda d: Trip(0, d), dsml.candidates,
    ),
    "dgsp": _pursuit("DGSP", dgsp.site_step),
    "dnsp": _pursuit("DNSP", dnsp.site_step),
    "mocha": Entrant(
        "MOCHA", list(_LAMS), lambda prepared, lam, work: (r.G for r in mocha.rounds(prepared, repeat(lam), work)),
        lambda d: Trip(d + 1, d), waits=False, takes_continuous=False,
    ),
    "cocoa": Entrant(
        "CoCoA", list(_LAMS), lambda prepared, lam, _: (r.G for r in cocoa.rounds(prepared, repeat(lam))),
        lambda d: Trip(d + 1, d), takes_continuous=False,
    ),
}  # fmt: skip


def entrants_for(network: Network) -> list[str]:
    able = (key for key, entrant in ENTRANTS.items() if network.study.classes or entrant.takes_continuous)
    return [key for key in able if key != "descent" or network.may_opt_in]
