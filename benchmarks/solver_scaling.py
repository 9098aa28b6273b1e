"""The solver beyond the plain p = 1 path: against skglm below p = 1, at hard settings, over a grid, and at scale."""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from problems import Arrays, make_tasks, timed
from skglm.datafits import QuadraticMultiTask
from skglm.penalties import L2_05
from skglm.solvers import MultiTaskBCD
from threadpoolctl import threadpool_limits

from fmlada import FMLADA, FMLADACV, solve_path
from fmlada.data.samples import load_sample
from fmlada.data.simulations import simulate
from fmlada.data.study import Study
from fmlada.datafits.quadratic import make_quadratic
from fmlada.fitting import Settings, fit, prepare
from fmlada.model_selection.folds import assign_folds
from fmlada.model_selection.grid import Grid, tune
from fmlada.penalties.l2p import l2p_lam_max

RATIOS = np.geomspace(1, 0.01, 50)


def _lams(Xs: Arrays, ys: Arrays, p: float, sharing: float = 0.0) -> np.ndarray:
    return RATIOS * l2p_lam_max(make_quadratic(Xs, ys), p, sharing)


def _skglm_path(X: np.ndarray, Y: np.ndarray, lams: np.ndarray) -> np.ndarray:
    """At its default tolerance. With its default strategy it would never leave zero."""
    solver, weights, path = (
        MultiTaskBCD(fit_intercept=False, ws_strategy="fixpoint"),
        np.zeros((X.shape[1], Y.shape[1])),
        [],
    )
    for lam in lams:  # Its loss is over n rows, and ours over n for each task.
        weights = solver.solve(X, Y, QuadraticMultiTask(), L2_05(lam * Y.shape[1]), weights.copy(), X @ weights)[0]
        path.append(weights)
    return np.array(path)


def against_skglm() -> None:
    print("| rows, features, tasks | ms | skglm's L2_05 | our objective over its, mean and worst |\n|---|--:|--:|--:|")
    for rows, features, tasks in [(230, 13, 4), (200, 116, 5), (1000, 200, 10), (100, 1000, 5)]:
        rng, X = np.random.default_rng(0), make_tasks(rows, features, 1, 1, 0.5, 1)[0][0]
        Y = X[:, rng.choice(features, 6, replace=False)] @ rng.normal(1, 0.5, (6, tasks))
        Y += 2 * rng.normal(size=Y.shape)
        Xs, ys = [X] * tasks, list(Y.T.copy())
        lams, peer = _lams(Xs, ys, 0.5), partial(_skglm_path, np.asfortranarray(X), Y)
        peer(lams[:9]), solve_path(Xs, ys, 0.5, lams=lams)  # Compile.
        (ours, ms), (theirs, peer_ms) = timed(partial(solve_path, Xs, ys, 0.5, lams=lams)), timed(partial(peer, lams))
        mine, its = (
            np.mean((Y - X @ path) ** 2, axis=(1, 2)) / 2 + lams * np.sqrt(np.linalg.norm(path, axis=2)).sum(axis=1)
            for path in (ours, theirs)
        )
        gaps = f"{np.mean(mine / its):.4f}, {np.max(mine / its):.4f}"
        print(f"| {rows}, {features}, {tasks} | {ms:.1f} | {peer_ms / ms:.1f}x | {gaps} |", flush=True)


def hard_settings() -> None:
    solve_path(*make_tasks(20, 4, 2, 1, 0.0, 0), 0.5, lams=[0.01])  # Compile.
    cases = [(1.0, 0.0), (1.0, 0.99), (0.5, 0.0), (0.5, 0.99), (0.1, 0.9)]
    print("| rows per task, features, tasks |", *(f"p {p:g}, sharing {s:g} |" for p, s in cases))
    print("|---|" + "--:|" * len(cases))
    for shape in [(230, 13, 4), (500, 9, 29), (200, 116, 5), (1000, 200, 10), (100, 1000, 5)]:
        even, uneven = (make_tasks(*shape, spread, 0.5, 1) for spread in (1, 100))
        plain = timed(partial(solve_path, *even, lams=_lams(*even, 1.0)))[1]
        times = [timed(partial(solve_path, *uneven, p, lams=_lams(*uneven, p, s), sharing=s))[1] for p, s in cases]
        print(f"| {', '.join(map(str, shape))} |", *(f"{each / plain:.1f}x |" for each in times), flush=True)


def _clocked(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds, and the cores kept busy."""
    wall, busy = time.perf_counter(), time.process_time()
    work()
    wall = time.perf_counter() - wall
    return wall, (time.process_time() - busy) / wall


def _one_by_one(study: Study, grid: Grid) -> None:
    fold = assign_folds(study, grid.folds)
    for k in range(grid.folds):
        training, new = study.take(fold != k), study.take(fold == k)
        for cell in grid.settings:
            prepared = prepare(training, cell.align)
            prepared.model(fit(prepared, cell).G).scores(new.X, new.task)


def whole_grid() -> None:
    grid = Grid((0.0,), (1.0, 0.8, 0.6, 0.4, 0.2), tuple(np.geomspace(0.9, 0.01, 30)), folds=10, dense=False)
    print("| data | s | cores busy | against the fits one by one |\n|---|--:|--:|--:|")
    for name in ("heart", "alzheimer", "dermatology", "wine"):
        study = load_sample(name)
        _one_by_one(study, replace(grid, ratios=(0.5,), folds=2)), tune(study, replace(grid, ratios=(0.5,)))  # Compile.
        (seconds, cores), (apart, _) = _clocked(partial(tune, study, grid)), _clocked(partial(_one_by_one, study, grid))
        print(f"| {name} | {seconds:.2f} | {cores:.1f} | {apart / seconds:.1f}x |", flush=True)


def at_scale() -> None:
    print("| rows, features, tasks | `FMLADA`, s | peak memory over X | `FMLADACV`, s | peak memory | re-solve, ms |")
    print("|---|--:|--:|--:|--:|--:|")
    shapes = [(250_000, 100, 20), (1_000_000, 100, 20), (50_000, 100, 125), (200_000, 100, 500), (400, 20_000, 4)]
    for rows, features, tasks in [(400, 10, 2), *shapes]:
        study, cells = simulate(tasks=tasks, rows=rows // tasks, features=features), []
        for model in (FMLADA(), FMLADACV()):
            tracemalloc.start()
            seconds = _clocked(partial(model.fit, study.X, study.y, task=study.task))[0]
            cells += [f"{seconds:.1f}", f"{1 + tracemalloc.get_traced_memory()[1] / study.X.nbytes:.1f}x"]
            tracemalloc.stop()
        again = timed(partial(fit, prepare(study, "scale"), Settings()))[1]
        if (rows, features, tasks) in shapes:  # The first only compiles.
            print(f"| {rows:,}, {features:,}, {tasks} | {' | '.join(cells)} | {again:.1f} |", flush=True)


if __name__ == "__main__":
    tables = {each.__name__: each for each in (against_skglm, hard_settings, whole_grid, at_scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    with threadpool_limits(1):
        for name in parser.parse_args().tables:
            tables[name]()
            print()
