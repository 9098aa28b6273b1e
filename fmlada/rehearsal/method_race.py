"""Held-out scores after every round, on the sites' own folds. A fold has no say in its model, alignment or setting."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from fmlada.arrays import Floats
from fmlada.comparison.methods import METHODS
from fmlada.evaluation.metrics import Tally, mean_of_defined, score_key, tally
from fmlada.evaluation.resampling import interval, resampled_scores
from fmlada.federation.messages import FOLDS
from fmlada.federation.record import Grade
from fmlada.rehearsal.entrants import ROUNDS, Entrant
from fmlada.rehearsal.network import Network
from fmlada.rehearsal.traffic import CALM, Conditions, cost
from fmlada.tuning.search import Tick

FOLD_PAIRS = list(combinations(range(FOLDS), 2))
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


def choose(network: Network, entrant: Entrant, tick: Tick = lambda: None) -> list[Any]:
    """For each fold, the setting that does best in cross-validation among the other folds, with no faults."""
    study, fold = network.study, network.fold
    inner: list[list[Tally]] = [[] for _ in range(FOLDS)]
    for pair in FOLD_PAIRS:
        tick()
        training = network.without(*pair)
        cells = entrant.ends(training)
        for unseen, judging in (pair, pair[::-1]):
            rows = study.take(fold == judging)
            inner[unseen].append(tally(rows, training.scores(cells, rows.X, rows.task)))
    means = (Tally(*map(np.concatenate, zip(*tallies, strict=True))).mean for tallies in inner)
    return [entrant.settings[int(np.nan_to_num(mean).argmax())] for mean in means]


def _scored(network: Network, by_fold: list[Floats]) -> Scored:
    """Each fold's scores are (rounds, its rows). A fold that finished early keeps its last model."""
    fold = network.fold[network.fold >= 0]
    scores = np.empty((max(map(len, by_fold)), len(fold)))
    for k, each in enumerate(by_fold):
        scores[:, fold == k] = each[np.minimum(np.arange(len(scores)), len(each) - 1)]
    return Scored(
        tally(network.study.take(network.fold >= 0), scores, fold).mean, scores[-1].copy(), list(map(len, by_fold))
    )


def race(network: Network, entrant: Entrant, chosen: list[Any], conditions: Conditions = CALM) -> Scored:
    work, by_fold = conditions.work(ROUNDS, len(network.study.tasks)), []
    for k, (training, setting) in enumerate(zip(network.trainings, chosen, strict=True)):
        test = network.study.take(network.fold == k)
        by_fold.append(training.scores(np.array(entrant.history(training, setting, work)), test.X, test.task))
    return _scored(network, by_fold)


def reference(network: Network, method: str, tick: Tick = lambda: None) -> Scored:
    """One of the Compare page's methods, tuned as it is there."""
    by_fold = []
    for k in range(FOLDS):
        test = network.study.take(network.fold == k)
        by_fold.append(
            METHODS[method].learn(network.study.take(network.fold != k), tick).scores(test.X, test.task)[None]
        )
    return _scored(network, by_fold)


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
    return Grade(float(draws[0]), *map(float, interval(draws, score_key(network.study))))
