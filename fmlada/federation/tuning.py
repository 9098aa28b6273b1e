"""The coordinator's model, from the summaries alone.

No site reports on a fold. Under a normal model X'y can be split into independent parts that behave like those of
folds, by adding and subtracting random numbers (data thinning: Neufeld, Dharamshi, Gao and Witten 2024).
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from fmlada._utils.typing import Floats, Ints
from fmlada.federation.pooling import Sums, quadratic_of
from fmlada.fitting import Centring, Prepared
from fmlada.metrics.scores import Tally, task_weights
from fmlada.model import Model
from fmlada.model_selection.folds import FOLDS
from fmlada.model_selection.grid import Grid
from fmlada.model_selection.projection import project
from fmlada.model_selection.results import CVResults
from fmlada.model_selection.search import scales_of
from fmlada.panel import Panel

_AUC_PER_CORRELATION = 0.6  # Roughly, for normal scores. It only sets the scale on which candidates are compared.
_MOST_ROWS = 2000


def _folds_of(task: Sums, rng: np.random.Generator) -> Floats:
    """(folds, features): parts of X'y that add up to it."""
    values, vectors = np.linalg.eigh(task.XtX)
    real = values > 1e-10 * max(values[-1], 1e-300)
    explained = np.sum((task.Xty @ vectors[:, real]) ** 2 / values[real])
    variance = task.yty / task.size
    error = np.clip((task.yty - explained) / max(task.size - real.sum(), 1), 0.02 * variance, variance)
    # The symmetric root, since the signs of eigenvectors differ between machines.
    root = (vectors[:, real] * np.sqrt(values[real] * error / FOLDS)) @ vectors[:, real].T
    draws = rng.normal(size=(FOLDS, len(values))) @ root
    return task.Xty / FOLDS + draws - draws.mean(axis=0)


def calibrated(centring: Centring, G: Floats, spreads: Floats, correlations: Floats) -> Model:
    """For scores that have these spreads and correlations with the outcome in each task, and are normal in a class."""
    if centring.outcome.has_units:
        return centring.model(G)
    ys, scores = [], []
    for size, mean, spread, r in zip(centring.sizes, centring.label_means, spreads, correlations, strict=True):
        rows = min(max(size, 2), _MOST_ROWS)
        cases = round(rows * (1 + mean) / 2)
        y, r = np.repeat([-1.0, 1.0], [rows - cases, cases]), np.clip(r, 0.0, 0.97)
        within = np.concatenate([ndtri((np.arange(count) + 0.5) / count) for count in (rows - cases, cases) if count])
        ys.append(y)
        scores.append(spread * (r * (y - y.mean()) / (y.std() or 1.0) + np.sqrt(1 - r**2) * within))
    task: Ints = np.repeat(np.arange(len(ys)), list(map(len, ys)))
    calibration = centring.outcome.calibrate(np.concatenate(ys), task, np.concatenate(scores), centring.case_mix(G))
    return centring.calibrated_model(G, calibration)


def tuned_model(
    centring: Centring, tasks: Sequence[Sums], covariances: Floats, panel: Panel, grid: Grid, select: str
) -> Model:
    def fit(tasks: Sequence[Sums]) -> tuple[Prepared, Floats, np.ndarray]:
        parts = centring.alignment, centring.feature_means, centring.label_means, centring.sizes, centring.outcome
        prepared = Prepared(*parts, quadratic_of(tasks), [], np.empty((0, 0)), [], panel)
        candidates, converged = grid.fit(prepared.datafit(), prepared.quadratic, prepared, panel)
        return prepared, candidates / scales_of(prepared, candidates)[:, None], converged

    rng, outcome, rest = np.random.default_rng(0), centring.outcome, 1 - 1 / FOLDS
    held_out = np.array([_folds_of(task, rng) for task in tasks]).swapaxes(0, 1)  # (folds, tasks, features)
    XtX, yty = np.array([task.XtX for task in tasks]) / FOLDS, np.array([task.yty for task in tasks]) / FOLDS
    folds = [
        fit(
            [
                Sums(round(rest * t.size), rest * t.XtX, t.Xty - Xty, rest * t.yty)
                for t, Xty in zip(tasks, fold, strict=True)
            ]
        )
        for fold in held_out
    ]
    rules = np.array([candidates for _, candidates, _ in folds])  # (folds, candidates, features, tasks)
    prepared, candidates, converged = fit(tasks)

    def moments(rules: Floats) -> tuple[Floats, Floats]:
        """Of held-out scores s, for each fold, rule and task: s'y and s's."""
        by_task = np.moveaxis(rules, -1, 1)
        return (by_task @ held_out[..., None])[..., 0].mT, np.sum((by_task @ XtX) * by_task, axis=-1).mT

    sy, ss = moments(rules)
    possible = np.broadcast_to(yty if outcome.has_units else np.sign(yty), sy.shape)
    auc = outcome.chance + _AUC_PER_CORRELATION * sy / np.sqrt(np.maximum(ss * yty, 1e-300))
    tally = Tally(2 * sy - ss if outcome.has_units else possible * auc, possible, task_weights(centring.sizes))
    results = CVResults.of(tally, candidates, converged, grid.settings, panel)
    weights = grid.weights(results, select, outcome.chance)
    G = np.tensordot(weights, candidates, 1)
    if select == "projected" or panel.most:
        G = project(prepared.quadratic, G, panel, select == "projected")

    sy, ss = moments(np.tensordot(rules, weights, (1, 0))[:, None])
    label_spreads = np.sqrt(np.maximum([task.yty / task.size for task in tasks], 1e-300))
    slope = np.sum(np.where(yty > 0, sy / label_spreads, 0.0)) / max(np.sum(ss * (yty > 0)), 1e-300)
    spreads = np.sqrt(np.maximum(np.einsum("jm,mjk,km->m", G, covariances, G), 0.0))
    return replace(calibrated(centring, G, spreads, slope * spreads), settings=results.record(select))
