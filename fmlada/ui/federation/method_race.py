"""Held-out scores after every round, on the sites' own folds. A fold has no say in its model, alignment or setting."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, product, repeat
from typing import Any, NamedTuple

import numpy as np

from fmlada._utils.parallel import Tick, no_tick
from fmlada._utils.text import listed
from fmlada._utils.typing import Floats
from fmlada.baselines import METHODS, cocoa, dgsp, dnsp, dsml, fedavg, mocha, pursuit
from fmlada.baselines.primal_dual import LAMS
from fmlada.baselines.ridge import RIDGES, in_every_task, ridge_loss
from fmlada.comparison.summary import resampled_scores
from fmlada.federation.messages import FOLDS, ROW_SETS
from fmlada.federation.record import Grade
from fmlada.fitting import Prepared, Settings, fit, fit_all, problem_of
from fmlada.metrics.intervals import interval
from fmlada.metrics.scores import mean_of_defined
from fmlada.model_selection.cross_validation import held_out_scores
from fmlada.model_selection.grid import Grid
from fmlada.model_selection.nested import nested
from fmlada.solvers import admm
from fmlada.ui.federation.simulation import ALIGN, Network
from fmlada.ui.federation.traffic import CALM, NUMBER, SLOWNESS, Conditions, Trip, admm_trip, cost, opening, our_opening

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
    problem = problem_of(prepared, settings)
    return (step.G for step in admm.iterate(problem)) if problem.penalty.lam > 0 else ()


def _our_ends(prepared: Prepared) -> Floats:
    return fit_all(prepared.datafit(), Grid().settings)[0]


def _fedavg(prepared: Prepared, ridge: float, work: Floats) -> Iterable[Floats]:
    shared = fedavg.rounds(prepared, repeat(ridge, len(work)), work=work)
    return in_every_task(np.array(list(shared)), len(prepared.ys))


def _pursuit(name: str, site_step: pursuit.SiteStep) -> Entrant:
    def run(prepared: Prepared, setting: tuple[float, int], _: Floats) -> Iterable[Floats]:
        sites, (ridge, rounds) = list(map(ridge_loss, prepared.Xs, prepared.ys)), setting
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


_INNER_FOLDS = 3
MOST_FEATURES, MOST_VALUES = 150, 500_000


class Scored(NamedTuple):
    by_round: Floats  # The mean over the scored sites.
    last: Floats  # Each scored row's score at the end.
    rounds: list[int]  # How many each fold's fit took.


def check_raceable(network: Network) -> None:
    rows, features = network.study.X.shape
    if network.fold.max() < 0:
        raise ValueError("Every site is too small for folds, so no rows can be held out.")
    if features > MOST_FEATURES or rows * features > MOST_VALUES:
        raise ValueError(
            f"The methods are raced on at most {MOST_FEATURES} features and {MOST_VALUES:,} values (rows × "
            f"features), and this study has {features:,} and {rows * features:,}."
        )


def choose(network: Network, entrant: Entrant, tick: Tick = no_tick) -> list[Any]:
    """For each fold, the setting that does best in cross-validation among the other folds, with no faults."""
    chosen = []
    for k in range(FOLDS):
        tick()
        training = network.study.take(network.fold != k)
        scores, inner = held_out_scores(training, ALIGN, entrant.ends, _INNER_FOLDS)
        chosen.append(entrant.settings[int(np.nan_to_num(training.tally(scores, inner).mean).argmax())])
    return chosen


def _scored(network: Network, by_fold: list[Floats]) -> Scored:
    """Each fold's scores are (rounds, its rows). A fold that finished early keeps its last model."""
    fold = network.fold[network.fold >= 0]
    scores = np.empty((max(map(len, by_fold)), len(fold)))
    for k, each in enumerate(by_fold):
        scores[:, fold == k] = each[np.minimum(np.arange(len(scores)), len(each) - 1)]
    return Scored(
        network.study.take(network.fold >= 0).tally(scores, fold).mean, scores[-1].copy(), list(map(len, by_fold))
    )


def race(network: Network, entrant: Entrant, chosen: list[Any], conditions: Conditions = CALM) -> Scored:
    work, by_fold = conditions.work(ROUNDS, len(network.study.tasks)), []
    for k, (training, setting) in enumerate(zip(network.trainings, chosen, strict=True)):
        test = network.study.take(network.fold == k)
        by_fold.append(training.scores(np.array(entrant.history(training, setting, work)), test.X, test.task))
    return _scored(network, by_fold)


def reference(network: Network, method: str, tick: Tick = no_tick) -> Scored:
    """One of the Compare page's methods, tuned as it is there."""
    scores = nested(network.study, METHODS[method], tick, network.fold).scores
    return _scored(network, [scores[None, network.fold == k] for k in range(FOLDS)])


def spent(network: Network, entrant: Entrant, scored: Scored, conditions: Conditions) -> Floats:
    """The bytes and the time of one fit, as the mean of the folds' fits: (2, rounds)."""
    features, sites = len(network.study.features), len(network.study.tasks)
    rounds = len(scored.by_round)
    trips = [entrant.opening(features)] + ([entrant.trip(features)] * rounds if entrant.trip else [])
    totals = np.array(cost(trips, sites, conditions, entrant.waits))[:, -rounds:]
    return totals[:, np.minimum.outer(np.arange(1, rounds + 1), scored.rounds) - 1].mean(axis=-1)


def grade(network: Network, scored: Scored) -> Grade:
    """The last score, with an interval from a bootstrap over patients."""
    rows = network.fold >= 0
    draws = mean_of_defined(resampled_scores(network.study.take(rows), scored.last, network.fold[rows]))
    return Grade(float(draws[0]), *map(float, interval(draws, network.study.outcome.score_key)))


FAULTS = (
    f"FedAvg and MOCHA keep to a deadline: a straggler does 1/{SLOWNESS} of its work, and a silent site is skipped."
    "\n\nFMLADA waits for every site, as a real run does, and asks a silent one again. Its model stays the same, and "
    "it loses time. The other methods wait too."
    "\n\nHere a drop costs one round. In a real run it can take minutes, and a site that stays away stops the run."
)


def notes(network: Network) -> dict[str, list[str]]:
    scoring = [
        f"On the sites' own {FOLDS} folds, after their rules. For each fold, every method takes one setting of its own "
        f"grid, by cross-validation among the other folds, and runs for at most {ROUNDS} rounds.",
        "“Each site alone” and “Pooled” are tuned as on the Compare page. Pooling sends the rows themselves.",
        "Differences that are small beside the intervals may be chance.",
    ]
    if unscored := [site for site, site_data in network.sites_data.items() if not site_data.scored]:
        scoring.append(f"Too small for folds, so trained on but not scored: {listed(unscored)}.")
    if absent := [entrant.name for key, entrant in ENTRANTS.items() if key not in entrants_for(network)]:
        scoring.append(f"Left out, for lack of two classes or of enough patients to send X'X: {listed(absent)}.")
    counting = [
        f"{NUMBER} bytes for each number, in both directions, summed over the sites. It covers a first round for "
        "alignment, the rounds of one fit, repeated requests, and handing out the model.",
        "Tuning is counted for no method. It multiplies the bytes: a tuned run of FMLADA carries up to "
        f"{len(Grid().settings) * len(ROW_SETS):,} fits in each message.",
        "Time counts rounds and waiting. It leaves out that methods compute more or less in a round.",
    ]
    return {"How methods are scored": scoring, "How costs are counted": counting}
