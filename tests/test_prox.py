import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import sizes_of

from fmlada.penalties.l2p import L2p, largest_lam, prox_rows, row_sizes

seeds = st.integers(0, 10**6)
exponents = st.sampled_from([0.05, 0.3, 0.5, 0.8, 0.99, 1.0])
sharings = st.sampled_from([0.0, 0.5, 0.99])


def row_objective(g, pull, curvature, penalty):
    return g**2 @ curvature / 2 - g @ pull + penalty.lam * sizes_of(g, penalty.sharing) ** penalty.p


def polar_grid():
    angles, radii = np.linspace(0, 2 * np.pi, 720), np.geomspace(1e-3, 1e3, 600)
    return (radii[:, None, None] * np.column_stack([np.cos(angles), np.sin(angles)])).reshape(-1, 2)


GRID = polar_grid()


@given(seeds, exponents, sharings)
def test_no_point_on_a_fine_grid_beats_the_proximal_map(seed, p, sharing):
    rng = np.random.default_rng(seed)
    curvature = 10 ** rng.uniform(-3, 0.5, 2)
    pull = rng.normal(size=2) * np.sqrt(curvature)
    penalty = L2p(p, rng.uniform(0.1, 1.3) * largest_lam(pull[None], curvature[None], p, sharing), sharing)
    g = prox_rows(pull[None], curvature[None], penalty)[0]
    assert row_objective(g, pull, curvature, penalty) <= row_objective(GRID, pull, curvature, penalty).min() + 1e-12


def test_the_better_of_two_non_zero_minima_is_chosen():
    # The flat second task offers a far minimum that is worse than the near one.
    pull, curvature, penalty = np.array([1.0, 0.0075]), np.array([1.0, 1e-4]), L2p(0.2, 0.22, 0.0)
    g = prox_rows(pull[None], curvature[None], penalty)[0]
    best = GRID[np.argmin(row_objective(GRID, pull, curvature, penalty))]
    assert g == pytest.approx(best, abs=0.03)
    assert 0 < g[1] < 1


@given(st.floats(0.05, 0.95), st.floats(0.01, 10))
def test_the_row_jumps_at_the_known_threshold(p, t):
    landing = (2 * t * (1 - p)) ** (1 / (2 - p))
    threshold = landing + t * p * landing ** (p - 1)
    rows = np.outer([1 - 1e-6, 1 + 1e-6], [0.6, 0.8]) * threshold
    below, above = prox_rows(rows, np.ones((2, 2)), L2p(p, t, 0.0))
    assert not below.any()
    assert above == pytest.approx(landing * np.array([0.6, 0.8]), rel=1e-3)


@given(seeds, exponents, sharings)
def test_every_row_is_zero_at_the_largest_lam_and_not_just_under_it(seed, p, sharing):
    rng = np.random.default_rng(seed)
    curvatures = 10 ** rng.uniform(-4, 1, (6, 4)) * (rng.random((6, 4)) < 0.8)
    pulls = rng.normal(size=(6, 4)) * np.sqrt(curvatures)
    lam = largest_lam(pulls, curvatures, p, sharing)
    assert not prox_rows(pulls, curvatures, L2p(p, lam, sharing)).any()
    assert prox_rows(pulls, curvatures, L2p(p, lam * (1 - 1e-6), sharing)).any()


@given(seeds, sharings)
def test_row_sizes_match_the_inverse_of_s(seed, sharing):
    G = np.random.default_rng(seed).normal(size=(5, 3))
    assert row_sizes(G, sharing) == pytest.approx(sizes_of(G, sharing))
