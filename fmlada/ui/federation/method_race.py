"""The federated methods, round by round, under nested cross-validation."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product, repeat
from typing import Any, NamedTuple, Self

import numpy as np

from fmlada._utils.parallel import Tick, no_tick
from fmlada._utils.typing import Floats, Ints
from fmlada.baselines import METHODS, OURS, cocoa, dgsp, dnsp, dsml, fedavg, mocha, pursuit
from fmlada.baselines.primal_dual import LAMS
from fmlada.baselines.squares import RIDGES, in_every_task, square_loss
from fmlada.data.study import Study
from fmlada.fitting import Prepared, Settings, fit, fit_all, prepare
from fmlada.model_selection.cross_validation import held_out_scores
from fmlada.model_selection.folds import FOLDS
from fmlada.model_selection.grid import Grid
from fmlada.model_selection.method import Method
from fmlada.model_selection.nested import nested, outer_folds
from fmlada.ui.federation.exchange import exchange
from fmlada.ui.federation.traffic import CALM, Conditions, Trip, admm_trip, cost, opening, our_opening

ROUNDS = 40
_INNER_FOLDS = 3
_RIDGES, _LAMS = RIDGES[::4], LAMS[::3]  # Thinned, since each gets a whole run of its own.


@dataclass(frozen=True)
class Entrant:
    """What a race needs of a method, beyond what `METHODS` has: its single rounds, and their messages."""

    name: str
    settings: Sequence[Any]
    run: Callable[[Prepared, Any, Floats], Iterable[Floats]]  # G after each round, given `Conditions.work`.
    trip: Callable[[int], Trip] | None  # From the number of features. None if the opening is all there is.
    quick_ends: Callable[[Prepared], Floats] | None = None  # The last G of every setting at once.
    opening: Callable[[int], Trip] = opening
    waits: bool = True
    takes_continuous: bool = True

    def history(self, prepared: Prepared, setting: Any, work: Floats) -> Floats:
        models = list(islice(self.run(prepared, setting, work), len(work)))
        return np.array(models or [np.zeros(prepared.feature_means.shape)])

    def ends(self, prepared: Prepared) -> Floats:
        if self.quick_ends:
            return self.quick_ends(prepared)
        work = CALM.work(ROUNDS, len(prepared.ys))
        return np.array([self.history(prepared, setting, work)[-1] for setting in self.settings])

    def tuned(self, study: Study) -> Any:
        """The setting that does best in cross-validation, with no faults."""
        scores, fold = held_out_scores(study, Settings.align, self.ends, _INNER_FOLDS)
        return self.settings[int(np.nan_to_num(study.tally(scores, fold).mean).argmax())]


def _our_ends(prepared: Prepared) -> Floats:
    return fit_all(prepared.datafit(), Grid().settings)[0]


def _fedavg(prepared: Prepared, ridge: float, work: Floats) -> Iterable[Floats]:
    shared = fedavg.rounds(prepared, repeat(ridge, len(work)), work=work)
    return in_every_task(np.array(list(shared)), len(prepared.ys))


def _pursuit(key: str, site_step: pursuit.SiteStep) -> Entrant:
    def run(prepared: Prepared, setting: tuple[float, int], _: Floats) -> Iterable[Floats]:
        sites, (ridge, rounds) = list(map(square_loss, prepared.Xs, prepared.ys)), setting
        return islice(pursuit.rounds(sites, ridge, site_step), rounds)

    settings, ends = product(pursuit.RIDGES, pursuit.ROUND_COUNTS), partial(pursuit.candidates, site_step=site_step)
    return Entrant(METHODS[key].name, list(settings), run, lambda d: Trip(d, d), ends)


ENTRANTS = {
    "admm": Entrant(
        METHODS[OURS].name, Grid().settings,
        lambda prepared, settings, _: (each.G for each in exchange(prepared, settings)),
        admm_trip, _our_ends, our_opening,
    ),
    "descent": Entrant(
        f"{METHODS[OURS].name}, X'X sent", Grid().settings, lambda prepared, settings, _: [fit(prepared, settings).G],
        None, _our_ends, partial(our_opening, opt_in=True),
    ),
    "fedavg": Entrant(
        METHODS["fedavg"].name, list(_RIDGES), _fedavg, lambda d: Trip(d, d), waits=False, takes_continuous=False
    ),
    "dsml": Entrant(
        METHODS["dsml"].name, range(len(dsml.THRESHOLDS) * len(dsml.LAM_RATIOS)),
        lambda prepared, cell, _: [dsml.candidates(prepared)[cell]], lambda d: Trip(0, d), dsml.candidates,
    ),
    "dgsp": _pursuit("dgsp", dgsp.site_step),
    "dnsp": _pursuit("dnsp", dnsp.site_step),
    "mocha": Entrant(
        METHODS["mocha"].name, list(_LAMS),
        lambda prepared, lam, work: (each.G for each in mocha.rounds(prepared, repeat(lam), work)),
        lambda d: Trip(d + 1, d), waits=False, takes_continuous=False,
    ),
    "cocoa": Entrant(
        METHODS["cocoa"].name, list(_LAMS),
        lambda prepared, lam, _: (each.G for each in cocoa.rounds(prepared, repeat(lam))),
        lambda d: Trip(d + 1, d), takes_continuous=False,
    ),
}  # fmt: skip


def entrants_for(study: Study) -> list[str]:
    return [key for key, entrant in ENTRANTS.items() if study.classes or entrant.takes_continuous]


class Raced(NamedTuple):
    per_site: Floats  # (rounds, sites): the held-out AUC or R².
    last: Floats  # Each row's held-out score at the end.
    chosen: list[Any]  # Each fold's setting.
    rounds: list[int]  # How many each fold's fit took.


class _EveryRound(Method):
    """An entrant as a method. `nested` gets the scores of its last round, and it keeps those of all rounds."""

    def __init__(self, entrant: Entrant, chosen: Sequence[Any], work: Floats) -> None:
        self.name, self._entrant, self._work = entrant.name, entrant, work
        self.chosen, self.by_fold = list(chosen), list[Floats]()

    def fit(self, study: Study, tick: Tick = no_tick) -> Self:
        tick()
        if (k := len(self.by_fold)) == len(self.chosen):
            self.chosen.append(self._entrant.tuned(study))
        self._prepared = prepare(study, Settings.align)
        self._models = self._entrant.history(self._prepared, self.chosen[k], self._work)
        return self

    def scores(self, X: Floats, task: Ints) -> Floats:
        self.by_fold.append(self._prepared.scores(self._models, X, task))
        return self.by_fold[-1][-1]

    def new_site_scores(self, X: Floats) -> Floats:
        raise ValueError("A race scores only the sites that took part.")


def race(
    study: Study,
    entrant: Entrant,
    chosen: Sequence[Any] = (),
    conditions: Conditions = CALM,
    rounds: int = ROUNDS,
    tick: Tick = no_tick,
) -> Raced:
    """Unless each fold's setting is `chosen`, it is tuned among the other folds."""
    method = _EveryRound(entrant, chosen, conditions.work(rounds, len(study.tasks)))
    # Without its stages, a fold is scored once, and not again by every task.
    held_out = nested(replace(study, stages=None), method, tick, outer_folds(study, FOLDS))
    taken = list(map(len, method.by_fold))
    scores = np.empty((max(taken), len(study.y)))
    for k, each in enumerate(method.by_fold):  # A fold that finished early keeps its last model.
        scores[:, held_out.fold == k] = each[np.minimum(np.arange(len(scores)), len(each) - 1)]
    return Raced(study.tally(scores, held_out.fold).per_task, held_out.scores, method.chosen, taken)


def spent(study: Study, entrant: Entrant, raced: Raced, conditions: Conditions) -> Floats:
    """The bytes and the time of one fit, as the mean of the folds' fits: (2, rounds)."""
    features, rounds = len(study.features), len(raced.per_site)
    trips = [entrant.opening(features)] + ([entrant.trip(features)] * rounds if entrant.trip else [])
    totals = np.array(cost(trips, len(study.tasks), conditions, entrant.waits))[:, -rounds:]
    return totals[:, np.minimum.outer(np.arange(1, rounds + 1), raced.rounds) - 1].mean(axis=-1)
