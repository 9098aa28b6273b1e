"""Row-wise block descent: the inner loops of the `descent` solver."""

import numpy as np

from fmlada.arrays import Floats, Ints
from fmlada.maths.compiled import compiled, inlined
from fmlada.maths.objective import loss_at, objective_at
from fmlada.maths.penalty import Penalty, penalty_value, row_size
from fmlada.maths.problem import Problem, pull_on, shift_state
from fmlada.maths.prox import follow_row, solve_row
from fmlada.solvers.anderson import DEPTH, extrapolate, new_history
from fmlada.solvers.rows import copy_into, gather, rows_where, scatter
from fmlada.solvers.run import Run, note

_BRISK = 0.05


@compiled
def sweep(
    problem: Problem, penalty: Penalty, G: Floats, state: Floats, rows: Ints, scratch: Floats, nearest: bool
) -> float:
    """Minimise over each of `rows` in turn. Return the steps' squared lengths, in units of the objective.

    With `nearest`, a kept row takes its nearest minimum. At p = 1 there is no other.
    """
    pull, solved = scratch[0], scratch[1]
    moved = 0.0
    for j in rows:
        curvature = problem.curvature[j]
        for m in range(len(pull)):
            pull[m] = pull_on(problem, state, j, m) + curvature[m] * G[j, m]
        size = row_size(G[j], penalty.sharing) if nearest else 0.0
        kept = size > 0.0 and follow_row(pull, curvature, penalty, size, solved)
        kept = kept or solve_row(pull, curvature, penalty, solved)
        for m in range(len(pull)):
            weight = solved[m] if kept else 0.0
            step = weight - G[j, m]
            if step != 0.0:
                shift_state(problem, state, j, m, step)
                moved += curvature[m] * step * step
                G[j, m] = weight
    return moved


@inlined
def _adopt_guess(
    problem: Problem, penalty: Penalty, G: Floats, state: Floats, rows: Ints, guess: Floats, now: Floats
) -> bool:
    """Move to `guess` if that lowers the objective. It and `now` hold G's `rows`, then the state."""
    size, shape = len(rows) * G.shape[1], (len(rows), G.shape[1])
    before = loss_at(problem, G, state, 0.0) + penalty_value(penalty, now[:size].reshape(shape))
    scatter(guess, rows, G)
    better = loss_at(problem, G, guess[size:], 0.0) + penalty_value(penalty, guess[:size].reshape(shape)) < before
    if better:
        copy_into(guess[size:], state)
    else:
        scatter(now, rows, G)
    return better


@compiled
def settle(
    problem: Problem, penalty: Penalty, G: Floats, state: Floats, rows: Ints, enough: float, last_moved: float, run: Run
) -> int:
    """Sweep `rows` until a sweep moves no more than `enough`. Return the number of sweeps."""
    size = len(rows) * G.shape[1]
    # The state is affine in G, so one mixture extrapolates both.
    history, guess = new_history(size, size + len(state)), np.empty(size + len(state))
    scratch, count, failures = np.empty((2, G.shape[1])), 0, 0
    nearest = penalty.p > 0.0  # Always; but for a literal True, numba would compile `sweep` a second time.
    for sweeps in range(1, run.max_iter + 1):
        step, end = history.steps[count % DEPTH], history.ends[count % DEPTH]
        gather(G, rows, step)
        moved = sweep(problem, penalty, G, state, rows, scratch, nearest)
        if run.watched:
            note(run, G)
        # While each sweep leaves a sliver of the last one's work, extrapolating costs more than it saves.
        brisk, last_moved = moved < _BRISK * last_moved, moved
        if moved * (_BRISK if brisk else 1.0) <= enough or sweeps == run.max_iter:
            return sweeps
        if brisk and count == 0:
            continue
        gather(G, rows, end)
        copy_into(state, end[size:])
        for i in range(size):
            step[i] -= end[i]
        count += 1
        if extrapolate(history, count, guess):
            failures = 0 if _adopt_guess(problem, penalty, G, state, rows, guess, end) else failures + 1
        if failures == DEPTH - 1:
            # No fixed point lies ahead: G is sliding down a valley. Follow it, with growing strides.
            behind, count, failures = history.ends[count % DEPTH], 0, 0
            while True:
                for i in range(len(guess)):
                    guess[i] = 2 * end[i] - behind[i]
                if not _adopt_guess(problem, penalty, G, state, rows, guess, end):
                    break
                copy_into(guess, end)
    return 0


@compiled
def descend(problem: Problem, penalty: Penalty, G: Floats, state: Floats, run: Run) -> int:
    """Descend until no row can improve alone. Return the number of sweeps, or 0 if the run's limit came first."""
    rows, scratch = np.arange(len(G)), np.empty((2, G.shape[1]))
    floor, sweeps = 1e-6 * problem.energy.sum(), 0
    while sweeps < run.max_iter:
        moved = sweep(problem, penalty, G, state, rows, scratch, penalty.p == 1.0)
        sweeps += 1
        if run.watched:
            note(run, G)
        enough = run.tol * (objective_at(problem, penalty, G, state) + floor)
        if moved <= enough:
            return sweeps
        rest = Run(run.tol, run.max_iter - sweeps, run.watched, run.snapshots)
        sweeps += settle(problem, penalty, G, state, rows_where(G, True), enough, moved, rest)
        if penalty.p == 1.0:
            rows = rows_where(G, False)  # The kept rows have settled, and have no other minimum to jump to.
    return 0
