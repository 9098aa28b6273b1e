"""The exact proximal map of the penalty, one row at a time.

    minimise over g:   g' H g / 2  -  a' g  +  lam r(g)^p ,      H = diag(curvature), a = pull

A non-zero minimiser is a ridge solution g(nu) = (H + nu S^-1)^-1 a whose nu is a fixed point of
T(nu) = lam p r(g(nu))^(p - 2). T increases with nu, and minima are where it falls below nu.
Wherever the curvature is zero the pull must be zero too, as it is for any least-squares loss.
"""

import math

import numpy as np

from fmlada.arrays import Floats
from fmlada.maths.compiled import compiled, inlined
from fmlada.maths.penalty import Penalty, row_size

_CLOSE = 1e-4  # One Newton step from this near a root lands within the square of it.
_NEAR = 0.05  # Near enough within a sweep: what is left is small beside the move, and vanishes with it.


@inlined
def _ridge(pull: Floats, curvature: Floats, penalty: Penalty, nu: float, g: Floats) -> tuple[float, float]:
    """Write g(nu) into g, by Sherman-Morrison in O(tasks). Return T(nu) and its derivative."""
    tasks, rho = len(g), penalty.sharing
    size2 = decay = 0.0  # r^2, and minus half its derivative
    if rho == 0.0:
        for m in range(tasks):
            inverse = 1 / (curvature[m] + nu)
            g[m] = pull[m] * inverse
            size2 += g[m] * g[m]
            decay += g[m] * g[m] * inverse
    else:
        kappa = nu / (1 - rho)
        total, mass = 0.0, (1 - rho) / rho
        for m in range(tasks):
            g[m] = 1 / (curvature[m] + kappa)
            total += pull[m] * g[m]
            mass += curvature[m] * g[m]
        centre, drift = total / mass, 0.0
        for m in range(tasks):
            inverse = g[m]
            own = (pull[m] - curvature[m] * centre) * inverse
            g[m] = centre + own
            size2 += own * own
            decay += own * own * inverse
            drift += own * inverse
        size2 = size2 / (1 - rho) + centre * centre / rho
        decay = (decay + kappa * drift * drift / mass) / (1 - rho) ** 2
    p = penalty.p
    wanted = penalty.lam * p * (1 / math.sqrt(size2) if p == 1.0 else size2 ** (p / 2 - 1))
    return wanted, (2 - p) * wanted * (decay / size2)


@compiled
def _root(pull: Floats, curvature: Floats, penalty: Penalty, low: float, high: float, nu: float, g: Floats) -> float:
    """The fixed point between low and high, by Newton's method from nu. Leaves its row in g."""
    for _ in range(100):
        wanted, slope = _ridge(pull, curvature, penalty, nu, g)
        step = (wanted - nu) / (1 - slope)
        if abs(step) <= _CLOSE**2 * nu or high - low <= _CLOSE**2 * nu:
            break
        if wanted > nu:
            low = nu
        else:
            high = nu
        nu = nu + step if low < nu + step < high else (low + high) / 2
    return nu


@inlined
def _steepest(pull: Floats, curvature: Floats, sharing: float) -> tuple[float, float]:
    """The squared slope and the curvature of the loss along S a, its steepest way out of zero."""
    total = 0.0
    if sharing > 0.0:
        for m in range(len(pull)):
            total += pull[m]
    slope2 = bend = 0.0
    for m in range(len(pull)):
        direction = (1 - sharing) * pull[m] + sharing * total
        slope2 += direction * pull[m]
        bend += direction * direction * curvature[m]
    return slope2, bend / slope2


@inlined
def _slope_and_bend(pull: Floats, curvature: Floats, g: Floats) -> tuple[float, float]:
    slope = bend = 0.0
    for m in range(len(g)):
        slope += pull[m] * g[m]
        bend += curvature[m] * g[m] * g[m]
    return slope, bend


@inlined
def _value_at_root(pull: Floats, curvature: Floats, p: float, g: Floats) -> float:
    slope, bend = _slope_and_bend(pull, curvature, g)
    return bend / 2 - slope + (slope - bend) / p  # At a root, lam r^p = (slope - bend) / p.


@inlined
def _break_even(slope: float, bend: float, p: float) -> float:
    """The lam at which the best move along a direction with r = 1 just ties with zero."""
    return slope / (2 - p) * (2 * slope * (1 - p) / (bend * (2 - p))) ** (1 - p)


@inlined
def entry_bound(pull: Floats, curvature: Floats, penalty: Penalty) -> float:
    """A lam from which on this row is sure to be zero. Tight at p = 1, and for equal curvatures."""
    slope2, _ = _steepest(pull, curvature, penalty.sharing)
    if slope2 == 0.0 or penalty.p == 1.0:
        return math.sqrt(slope2)
    best_fall = 0.0
    for m in range(len(pull)):
        best_fall += pull[m] * pull[m] / (curvature[m] + 1e-300)
    return _break_even(math.sqrt(slope2), slope2 / best_fall, penalty.p)


@compiled
def _best_minimum(pull: Floats, curvature: Floats, penalty: Penalty, steepest_bend: float, g: Floats) -> bool:
    """For p < 1. Unequal curvatures can give several minima, so scan nu for all that might beat zero."""
    p, flattest = penalty.p, np.inf
    for m in range(len(g)):
        g[m] = pull[m] / (curvature[m] + 1e-300)
        if curvature[m] > 0.0:
            flattest = min(flattest, curvature[m])
    nu = wanted = penalty.lam * p * row_size(g, penalty.sharing) ** (p - 2)  # No root is smaller.
    single = (1 - penalty.sharing) * flattest / (1 - p)  # At most one root is smaller.
    last = p * steepest_bend / (2 * (1 - p))  # No larger root beats zero.
    best_value = best_nu = written = 0.0
    while nu < last:
        low, rising = nu, wanted >= nu
        nu = min(max(2 * nu, single, wanted, 1e-300), last)
        wanted, _ = _ridge(pull, curvature, penalty, nu, g)
        written = nu
        if rising and wanted < nu:
            written = _root(pull, curvature, penalty, low, nu, low, g)
            value = _value_at_root(pull, curvature, p, g)
            if value < best_value:
                best_value, best_nu = value, written
    if best_nu > 0.0 and best_nu != written:
        _ridge(pull, curvature, penalty, best_nu, g)
    return best_nu > 0.0


@compiled
def solve_row(pull: Floats, curvature: Floats, penalty: Penalty, g: Floats) -> bool:
    """Write the minimiser into g and return True, or return False if the minimiser is zero."""
    slope2, bend = _steepest(pull, curvature, penalty.sharing)
    if penalty.p < 1.0:
        return entry_bound(pull, curvature, penalty) > penalty.lam and _best_minimum(pull, curvature, penalty, bend, g)
    excess = math.sqrt(slope2) - penalty.lam
    if excess <= 1e-14 * penalty.lam:
        return False
    high = penalty.lam * bend / excess  # The root if curvatures are equal, and above it otherwise.
    _root(pull, curvature, penalty, 0.0, high, high, g)
    return True


@inlined
def follow_row(pull: Floats, curvature: Floats, penalty: Penalty, size: float, g: Floats) -> bool:
    """A short cut: write into g the minimum near a row whose r is `size`, if there is one that beats zero."""
    nu = penalty.lam / size if penalty.p == 1.0 else penalty.lam * penalty.p * size ** (penalty.p - 2)
    for _ in range(4):
        wanted, slope = _ridge(pull, curvature, penalty, nu, g)
        step = (wanted - nu) / (1 - slope)
        if not (slope < 1 and abs(step) < nu / 2):
            break
        nu += step
        if abs(step) <= _NEAR * nu:
            _ridge(pull, curvature, penalty, nu, g)
            return penalty.p == 1.0 or _value_at_root(pull, curvature, penalty.p, g) < 0.0
    return False


@compiled
def prox(pulls: Floats, curvatures: Floats, penalty: Penalty) -> Floats:
    """`solve_row` for every row of a matrix."""
    G = np.zeros(pulls.shape)
    for j in range(len(G)):
        if not solve_row(pulls[j], curvatures[j], penalty, G[j]):
            G[j] = 0.0
    return G


@compiled
def largest_lam(pulls: Floats, curvatures: Floats, p: float, sharing: float) -> float:
    """The smallest lam at which `prox` is zero in every row; 0 if nothing pulls."""
    lam = 0.0
    g = np.empty(pulls.shape[1])
    for j in range(len(pulls)):
        slope2, bend = _steepest(pulls[j], curvatures[j], sharing)
        if slope2 > 0.0:
            lam = max(lam, _break_even(math.sqrt(slope2), bend, p))
    for j in range(len(pulls)):
        # While the row survives, raise lam to where its present direction ties with zero.
        while lam > 0.0 and solve_row(pulls[j], curvatures[j], Penalty(p, lam, sharing), g):
            slope, bend = _slope_and_bend(pulls[j], curvatures[j], g)
            size = row_size(g, sharing)
            lam = max(lam, _break_even(slope / size, bend / size**2, p)) * (1 + 1e-12)
    return lam
