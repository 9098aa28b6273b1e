"""One way to count bytes and time for every method, on a network whose sites may be slow or drop a round."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.alignment import Moments

NUMBER = 8  # Bytes.
SLOWNESS = 5  # A straggler needs this many times as long for the same work.


class Trip(NamedTuple):
    """How many numbers one site gets in a round, and how many it sends."""

    down: int
    up: int


def opening(features: int, more: int = 0) -> Trip:
    """Every method starts by aligning. The scales, and the model at the end, are counted here as coming down."""
    return Trip(2 * features, len(Moments._fields) * features + more)


def our_opening(features: int, opt_in: bool = False) -> Trip:
    """Our solvers also need X'y and three sums, for the scale of lam."""
    return opening(features, features + 3 + opt_in * features**2)


def admm_trip(features: int) -> Trip:
    return Trip(features + 1, features)


class Conditions(NamedTuple):
    """The chances that a site, in a round, is slow, and that it does not answer."""

    stragglers: float = 0.0
    drops: float = 0.0

    def draw(self, rounds: int, sites: int) -> tuple[Floats, Floats]:
        """Each site's time for a round's work, and how often in a row it fails to answer: both (rounds, sites).

        The lots are always the same, so every method meets the same faults, and a higher chance only adds to them.
        """
        slow, lost = np.moveaxis(np.random.default_rng(0).random((rounds, sites, 2)), -1, 0)
        misses = np.floor(np.log1p(-lost) / np.log(self.drops)) if self.drops else np.zeros_like(lost)
        return np.where(slow < self.stragglers, float(SLOWNESS), 1.0), misses

    def work(self, rounds: int, sites: int) -> Floats:
        """The share of its work that each site delivers by the deadline, in the rounds after the opening."""
        time, misses = self.draw(1 + rounds, sites)
        return ((misses == 0) / time)[1:]


CALM = Conditions()


def cost(trips: Sequence[Trip], sites: int, conditions: Conditions, waits: bool) -> tuple[Floats, Floats]:
    """The bytes and the time spent by the end of each round. An undisturbed round takes 1.

    A method that waits asks a silent site again, until all have answered. Every method waits in the opening.
    """
    (down, up), (time, misses) = np.transpose(trips), conditions.draw(len(trips), sites)
    waiting = waits | (np.arange(len(trips)) == 0)
    requests = sites + waiting * misses.sum(axis=1)
    replies = np.where(waiting, sites, np.sum(misses == 0, axis=1))
    durations = np.where(waiting, np.max(misses + time, axis=1), 1.0)
    return NUMBER * np.cumsum(requests * down + replies * up), np.cumsum(durations)


def size(count: float) -> str:
    """Bytes, to three figures."""
    for unit in ("B", "kB", "MB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:.3g} GB"
