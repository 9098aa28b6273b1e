"""A site's budget, and its noise. OpenDP draws the noise and does the accounting.

Costs are in zero-concentrated differential privacy (Bun and Steinke 2016), where the costs ρ of releases add up.
Two tables are neighbours if one is the other without all the rows of one patient.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from opendp.combinators import make_fix_delta, make_zCDP_to_approxDP
from opendp.domains import atom_domain, map_domain, vector_domain
from opendp.measurements import make_gaussian, make_gaussian_threshold
from opendp.metrics import absolute_distance, l02inf_distance, l2_distance
from opendp.mod import Measurement, enable_features
from scipy.optimize import brentq

from fmlada._utils.typing import Floats

enable_features("contrib")  # OpenDP keeps its Gaussian mechanisms behind this switch.

EPSILON, DELTA = 4.0, 1e-5
_NAMES_DELTA = 0.1  # The share of δ that covers the chance of naming a category that one patient has.
_STEPS = 2**30  # Sums are rounded to this many steps for each unit of their bound, since exact noise needs integers.
_SLACK = 1 + 1e-6  # For the rounding of floating-point sums, and of the searches below.

# From sums, the most that one patient can move them in Euclidean length, and the ρ to spend: the sums with noise.
Noise = Callable[[Floats, float, float], Floats]


def _gaussian(scale: float) -> Measurement:
    return make_gaussian(vector_domain(atom_domain(T="i64")), l2_distance(T=float), scale)


def epsilon_of(rho: float, delta: float) -> float:
    return float(make_fix_delta(make_zCDP_to_approxDP(_gaussian((2 * rho) ** -0.5)), delta).map(1.0)[0])


@lru_cache(256)
def _rho_of(epsilon: float, delta: float) -> float:
    return float(brentq(lambda rho: epsilon_of(rho, delta) - epsilon, 1e-14, epsilon, rtol=1e-8, xtol=1e-20) / _SLACK)


@dataclass(frozen=True)
class Budget:
    epsilon: float = EPSILON
    delta: float = DELTA

    def __post_init__(self) -> None:
        if not 0.01 <= self.epsilon <= 100:
            raise ValueError(f"epsilon must be from 0.01 to 100; got {self.epsilon!r}.")
        if not 1e-12 <= self.delta <= DELTA:
            raise ValueError(f"delta must be from 1e-12 to {DELTA:g}; got {self.delta!r}.")

    def __str__(self) -> str:
        return f"ε = {self.epsilon:g}, δ = {self.delta:g}"

    @property
    def names_delta(self) -> float:
        return _NAMES_DELTA * self.delta

    @property
    def rho(self) -> float:
        return _rho_of(self.epsilon, self.delta - self.names_delta)


def noise_sd(bound: float, rho: float) -> float:
    return bound / math.sqrt(2 * rho)


def secure_noise(sums: Floats, bound: float, rho: float) -> Floats:
    step = bound / _STEPS
    reach = _STEPS * _SLACK + math.sqrt(sums.size)  # Rounding can part two sums by one more step in each place.
    mechanism = _gaussian(noise_sd(reach, rho) * _SLACK)
    if mechanism.map(reach) > rho:
        raise ArithmeticError("The noise would cost more than was allowed.")
    return step * np.reshape(mechanism(np.rint(sums / step).astype(np.int64).ravel().tolist()), sums.shape)


def seeded_noise(*seed: int) -> Noise:
    """For simulations only: whoever knows the seed can take this noise off again."""

    def add(sums: Floats, bound: float, rho: float) -> Floats:
        return sums + noise_sd(bound, rho) * np.random.default_rng(rng.integers(2**63)).normal(size=sums.shape)

    rng = np.random.default_rng(seed)
    return add


def common_names(counts: Mapping[str, int], names_each: int, rho: float, delta: float) -> dict[str, int]:
    """Noisy counts, of only those names that many patients have. A patient adds 1 to at most `names_each` counts."""
    reach = (names_each, math.ceil(math.sqrt(names_each)), 1)
    space = map_domain(atom_domain(T=str), atom_domain(T="i32")), l02inf_distance(absolute_distance(T="i32"))
    scale = noise_sd(reach[1], rho) * _SLACK
    for threshold in range(int(4 * scale) + 2, int(12 * scale) + 12, max(int(scale / 4), 1)):
        mechanism = make_gaussian_threshold(*space, scale, threshold)
        spent_rho, spent_delta = mechanism.map(reach)
        if spent_rho <= rho and spent_delta <= delta:
            return {name: count for name, count in sorted(mechanism(dict(counts)).items()) if count > 0}
    raise ArithmeticError("No threshold is within the budget.")
