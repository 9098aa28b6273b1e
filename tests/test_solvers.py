import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import best_over_supports, objective, random_tasks, skglm_solution

from fmlada.datafits.quadratic import make_quadratic
from fmlada.datafits.rotation import RotatedLoss
from fmlada.datafits.square import SquareLoss
from fmlada.penalties.l2p import L2p, l2p_lam_max
from fmlada.solvers import SOLVERS, irls, solve
from fmlada.solvers.base import Problem

every_solver = pytest.mark.parametrize("solver", SOLVERS)


def job_for(Xs, ys, p, ratio, sharing=0.0, rotation=0.0, **options):
    problem = make_quadratic(Xs, ys)
    datafit = RotatedLoss(problem, rotation) if rotation else SquareLoss(problem)
    return Problem(datafit, L2p(p, ratio * l2p_lam_max(problem, p, sharing), sharing), **options)


@pytest.mark.parametrize("sharing", [0.0, 0.9])
@pytest.mark.parametrize("ratio", [0.5, 0.03])
@pytest.mark.parametrize(("sizes", "features"), [((40, 25, 60), 8), ((3, 400), 10), ((12, 20, 9), 60)])
def test_at_p_1_all_solvers_agree_with_skglm(sizes, features, ratio, sharing):
    Xs, ys = random_tasks(1, sizes, features, correlation=0.5)
    job = job_for(Xs, ys, 1.0, ratio, sharing)
    expected = objective(Xs, ys, skglm_solution(Xs, ys, job.penalty.lam, sharing), *job.penalty)
    for solver in SOLVERS:
        solution = solve(job, solver)
        assert solution.converged, solver
        assert objective(Xs, ys, solution.G, *job.penalty) == pytest.approx(expected, rel=1e-6), solver


@pytest.mark.parametrize("correlation", [0.0, 0.7])
@pytest.mark.parametrize("p", [0.1, 0.5, 0.8])
def test_descent_reaches_the_best_support_nine_times_in_ten(p, correlation):
    reached = []
    for seed in range(1000, 1050):
        rng = np.random.default_rng(seed)
        Xs, ys = random_tasks(seed, rng.integers(15, 100, rng.integers(2, 5)), rng.integers(6, 11), correlation)
        job = job_for(Xs, ys, p, 10 ** rng.uniform(-2, -0.3))
        best = best_over_supports(Xs, ys, p, job.penalty.lam)
        reached.append(objective(Xs, ys, solve(job).G, *job.penalty) <= best * (1 + 1e-7))
    assert np.mean(reached) >= 0.9


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.floats(0.1, 1), st.sampled_from([0.0, 0.8]), st.sampled_from([0.0, 0.5, 1.0]))
def test_irls_never_raises_its_smoothed_objective(seed, p, sharing, rotation):
    Xs, ys = random_tasks(seed, (5, 20, 12), 7)
    job = job_for(Xs, ys, p, 0.1, sharing, rotation=rotation, max_iter=30)
    eps = (irls.SMOOTHING * irls.natural_sizes(job.datafit.at_zero)) ** 2
    values = [objective(Xs, ys, G, *job.penalty, rotation, eps) for G, _ in irls.reweight(job)]
    assert np.diff(values).max() <= 1e-12
    assert values[-1] < values[0]


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.floats(0.05, 1), st.floats(0.01, 0.9), st.sampled_from([0.0, 0.8]))
def test_descent_never_goes_uphill(seed, p, ratio, sharing):
    Xs, ys = random_tasks(seed, (5, 50, 12), 15, correlation=0.6)
    assert np.diff(solve(job_for(Xs, ys, p, ratio, sharing)).objective).max(initial=0) <= 1e-12


@every_solver
@pytest.mark.parametrize(
    ("p", "sharing", "rotation"), [(0.5, 0.0, 0.0), (0.7, 0.6, 0.0), (1.0, 0.0, 0.5), (0.5, 0.6, 0.8)]
)
def test_the_answer_is_stationary_for_the_written_objective(solver, p, sharing, rotation):
    Xs, ys = random_tasks(2, (20, 12, 30))
    job = job_for(Xs, ys, p, 0.05, sharing, rotation=rotation)
    G = solve(job, solver).G
    assert G.any()
    for place in np.argwhere(G):
        nudge = np.zeros_like(G)
        nudge[tuple(place)] = 1e-6
        up, down = (objective(Xs, ys, G + sign * nudge, *job.penalty, rotation) for sign in (1, -1))
        assert abs(up - down) / 2e-6 < 1e-4


@every_solver
@pytest.mark.parametrize(("p", "rotation"), [(1.0, 0.0), (0.5, 0.0), (0.5, 0.5)])
def test_a_trace_starts_dense_records_the_true_objective_and_changes_no_answer(solver, p, rotation):
    Xs, ys = random_tasks(3, (20, 12, 30))
    job = job_for(Xs, ys, p, 0.3, rotation=rotation, trace=True)
    traced = solve(job, solver)
    iterates = [traced.iterate(i) for i in range(traced.iterations + 1)]
    assert iterates[0].all()
    assert not traced.G.any(axis=1).all()
    assert np.array_equal(iterates[-1], solve(job._replace(trace=False), solver).G)
    assert traced.objective == pytest.approx([objective(Xs, ys, G, *job.penalty, rotation) for G in iterates])
    assert (traced.warm_up > 0) == (p < 1 and solver != "irls")


@every_solver
def test_a_solver_that_is_cut_short_says_so(solver):
    Xs, ys = random_tasks(4, correlation=0.9)
    assert not solve(job_for(Xs, ys, 1.0, 0.01, max_iter=2), solver).converged


@pytest.mark.parametrize("p", [0.2, 0.7, 1.0])
def test_descent_is_empty_at_lam_max_and_not_just_under_it(p):
    Xs, ys = random_tasks(5, (3, 80, 30))
    assert not solve(job_for(Xs, ys, p, 1.0, 0.5)).G.any()
    assert solve(job_for(Xs, ys, p, 0.999, 0.5)).G.any()


def test_descent_converges_when_rows_slide_along_a_flat_valley():
    Xs, ys = random_tasks(0, (15, 20, 10), 500)
    assert solve(job_for(Xs, ys, 1.0, 0.01, 0.9, max_iter=2000)).converged
