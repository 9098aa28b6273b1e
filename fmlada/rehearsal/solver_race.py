"""Our three solvers on the same rows: the objective after each round, and the bytes spent by then."""

from typing import NamedTuple

import numpy as np

from fmlada.arrays import Floats
from fmlada.fitting import lam_of
from fmlada.maths.penalty import Penalty
from fmlada.rehearsal.network import Network
from fmlada.rehearsal.replay import Replay
from fmlada.rehearsal.traffic import CALM, Trip, admm_trip, cost, our_opening
from fmlada.settings import Settings
from fmlada.solvers import solve
from fmlada.solvers.job import Job

MOST_IRLS_ITERATIONS = 200
CLOSE, EQUAL = 1e-4, 1e-10  # Relative gaps.
_OPENING_ROUNDS = 2  # The sites describe themselves, and then summarise their rows.


class Course(NamedTuple):
    rounds: Floats
    bytes: Floats
    objective: Floats


def _course(trips: list[Trip], sites: int, objective: Floats, rounds_each: int = 1) -> Course:
    """The last objective belongs to the last trip, and those before it are `rounds_each` apart."""
    at = len(trips) - 1 - rounds_each * np.arange(len(objective))[::-1]
    return Course((at + _OPENING_ROUNDS).astype(float), cost(trips, sites, CALM, True)[0][at], objective)


def irls_trips(features: int, sharing: float) -> list[Trip]:
    """Of one iteration. Sharing couples the sites' systems, so each must first send its part of the joint one."""
    step = Trip(features, features)
    return [Trip(features, features**2 + features), step] if sharing > 0 else [step]


def solver_race(network: Network, settings: Settings, plain: Replay, opted_in: Replay | None) -> dict[str, Course]:
    """`plain` and `opted_in` are the protocol's runs at these settings."""
    features, sites = network.prepared.feature_means.shape
    penalty = Penalty(settings.p, lam_of(network.prepared, settings), settings.sharing)
    job = Job(network.prepared.problem, penalty, max_iter=MOST_IRLS_ITERATIONS)

    def graded(run: Replay, *acts: str) -> Floats:
        return np.array([sum(job.evaluate(np.ascontiguousarray(f.model))) for f in run.frames if f.act in acts])

    admm, irls, each = graded(plain, "step"), solve(job, "irls").objective, irls_trips(features, settings.sharing)
    admm = admm if len(admm) else graded(plain, "summarise")  # Where nothing predicts, no step is needed.
    steps, start = sum(frame.act == "step" for frame in plain.frames), [our_opening(features)]
    courses = {
        "admm": _course(start + [admm_trip(features)] * steps, sites, admm),
        # IRLS starts from each site's own ridge fit.
        "irls": _course([*start, Trip(0, features), *each * (len(irls) - 1)], sites, irls, len(each)),
    }
    if opted_in:
        courses["descent"] = _course([our_opening(features, True)], sites, graded(opted_in, "summarise"))
    return courses


def gaps(courses: dict[str, Course]) -> dict[str, Floats]:
    """How far each objective is above the best of all, as a share of that."""
    best = min(course.objective.min() for course in courses.values())
    return {name: np.maximum((course.objective - best) / (best or 1.0), EQUAL) for name, course in courses.items()}


def arrival(gap: Floats) -> int | None:
    """The place from which a gap stays `CLOSE`."""
    return None if gap[-1] > CLOSE else int(np.flatnonzero(np.r_[True, gap > CLOSE])[-1])
