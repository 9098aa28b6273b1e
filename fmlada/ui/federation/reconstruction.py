"""How a coordinator that only listens rebuilds patients, shown on invented ones.

A row here is [1, outcome, features] in the features' own units, with the outcome as 0 or 1. The Gram matrix of some
rows Z is Z'Z. The replies of the exchange give it away for every fold, and that of a few rows gives the rows away.
"""

from collections.abc import Mapping
from itertools import islice, product

import numpy as np

from fmlada._utils.typing import Bools, Floats
from fmlada.data.study import Study
from fmlada.datafits.quadratic import neg_gradient
from fmlada.federation.coordinator import gather
from fmlada.federation.link import Link
from fmlada.federation.simulation import in_process
from fmlada.federation.site import Site
from fmlada.fitting import Prepared, Settings, prepare
from fmlada.model_selection.folds import FOLDS, assign_folds
from fmlada.model_selection.grid import Grid
from fmlada.outcomes.binary import Binary
from fmlada.ui.federation.exchange import exchange

NUMBERS = {"Age": (62, 11), "Weight": (80, 13), "Systolic": (135, 16), "Pulse": (74, 10), "Cholesterol": (210, 32)}
FLAGS = (
    "Female", "Smoker", "Diabetes", "Asthma", "Depression", "Alcohol", "Statin", "Aspirin", "Stroke", "Gout",
    "Migraine", "Anaemia",
)  # fmt: skip
_YES_NO = np.array([True, True] + [False] * len(NUMBERS) + [True] * len(FLAGS))
_PATTERNS = np.array([(1, *answers) for answers in product((0.0, 1.0), repeat=1 + len(FLAGS))])
_ROUNDS_HEARD = 8  # At each λ.


def invented_study(patients: int, seed: int = 0) -> Study:
    """Three clinics with so many patients each. The first is the one whose patients are rebuilt."""
    rng, rows = np.random.default_rng(seed), 3 * patients
    standard, flags = rng.normal(size=(rows, len(NUMBERS))), rng.random((rows, len(FLAGS))) < 0.4
    mean, spread = np.transpose(list(NUMBERS.values()))
    risk = standard[:, 0] + standard[:, 2] + flags[:, 1] + flags[:, 2] + rng.normal(size=rows)
    X, y = np.hstack([np.round(mean + spread * standard), flags]), np.where(risk > 1, 1.0, -1.0)
    task, sites = np.arange(rows) // patients, ("Clinic A", "Clinic B", "Clinic C")
    return Study(X, y, task, np.arange(rows), (*NUMBERS, *FLAGS), sites, Binary(("No", "Yes")))


def true_rows(study: Study) -> Floats:
    return np.column_stack([np.ones(len(study.y)), study.y > 0, study.X])[study.task == 0]


def _overheard_gram(prepared: Prepared) -> Floats:
    """The first site's, from the rounds of a search for λ and the sums that open it. It reads no row, and no X'X."""
    quadratic, alignment = prepared.quadratic, prepared.alignment
    curvature, xty = quadratic.curvature[:, 0], neg_gradient(quadratic, quadratic.target)[:, 0]
    fits = (exchange(prepared, Settings(p=1.0, lam_ratio=ratio)) for ratio in Grid.ratios)
    rounds = [each for fit in fits for each in islice(fit, _ROUNDS_HEARD)]
    # Every reply g has X'X g = X'y + rho * curvature * (anchor - g), where only X'X is unknown.
    replies = np.array([each.replies[:, 0] for each in rounds])
    products = np.array([xty + each.rho * curvature * (each.anchors - each.replies)[:, 0] for each in rounds])
    xtx = np.linalg.lstsq(replies, products)[0]
    scatter = np.block([[quadratic.yty[:1], xty], [xty[:, None], xtx]]) * prepared.sizes.sum()
    unit, origin = np.r_[0.5, alignment.spread[0]], np.r_[0.5, alignment.centre[0]]
    mean = np.r_[1, origin + unit * np.r_[prepared.label_means[0], prepared.feature_means[:, 0]]]
    return np.pad(scatter * np.outer(unit, unit), (1, 0)) + prepared.sizes[0] * np.outer(mean, mean)


def guessed_rows(gram: Floats) -> Floats:
    """The likeliest rows behind a Gram matrix, as many as it counts.

    A pattern of yes and no that lies in the span of the rows, with leverage 1, is a patient. Regression on it gives
    that patient's numbers.
    """
    count = max(round(gram[0, 0]), 1)
    values, vectors = np.linalg.eigh(gram[np.ix_(_YES_NO, _YES_NO)])
    spanning = np.flatnonzero(values > 1e-6)[-count:]
    values, vectors = values[spanning], vectors[:, spanning]
    along = _PATTERNS @ vectors
    outside, leverage = np.sum((_PATTERNS - along @ vectors.T) ** 2, axis=1), np.sum(along**2 / values, axis=1)
    best = np.argsort(outside + abs(leverage - 1))[:count]
    rows = (along[best] / values) @ vectors.T @ gram[_YES_NO]
    rows[:, _YES_NO] = _PATTERNS[best]
    return rows.round()


def guesses_from_exchange(study: Study) -> Floats:
    """Cross-validation fits all rows, and all but each fold. The difference is the Gram matrix of that fold."""
    fold, whole = assign_folds(study, FOLDS), _overheard_gram(prepare(study, "none"))
    return np.vstack([guessed_rows(whole - _overheard_gram(prepare(study, "none", fold != k))) for k in range(FOLDS)])


def guesses_from_summary(sites: Mapping[str, Site]) -> Floats:
    """From all that the first site says in the real protocol: one Gram matrix, of [1, X, y] in standard units."""
    releases = gather(Link(in_process(sites), list(sites), lambda _: None), next(iter(sites.values())).plan)
    centre, spread, _ = releases.scales[0, :-1].T
    to_row = np.zeros((len(_YES_NO),) * 2)
    to_row[:, 0], to_row[1, -1], to_row[2:, 1:-1] = np.r_[1, 0.5, centre], 0.5, np.diag(spread)
    return guessed_rows(to_row @ releases.summaries[0].matrix() @ to_row.T)


def rebuilt(study: Study, guesses: Floats) -> Bools:
    """For each patient of the first site, whether some guess has every one of their values right."""
    return (true_rows(study)[:, None] == guesses).all(axis=2).any(axis=1)
