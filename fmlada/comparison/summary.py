"""Metrics of held-out scores, with intervals from a bootstrap over subjects.

Every method gets the same draws, so differences are paired. The models are not refitted, so the intervals
leave out the variance of fitting.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from fmlada.arrays import Floats
from fmlada.comparison.methods import REFERENCES
from fmlada.comparison.nested import HeldOut
from fmlada.data.study import Study
from fmlada.evaluation.metrics import mean_of_defined, ratio, tally
from fmlada.evaluation.resampling import interval, row_weights

MEAN = ""  # In place of a task's name, for the mean over tasks.
COLUMNS = ["method", "task", "metric", "value", "low", "high"]

Draws = dict[str, Floats]  # By metric: (1 + DRAWS, tasks), the study as it is and then each resample.


def _metrics(study: Study, held_out: HeldOut, threshold: str, weights: Floats) -> Draws:
    rows = np.arange(len(study.y))

    def total(values: np.ndarray) -> Floats:
        return weights @ csr_array((values * 1.0, (rows, study.task)), shape=(len(rows), len(study.tasks)))

    score, count = tally(study, held_out.scores, held_out.fold, weights).per_task, total(np.ones(len(rows)))
    if not study.classes:
        return {"r2": score, "rmse": np.sqrt(ratio(total((held_out.scores - study.y) ** 2), count))}
    ill = study.y > 0
    right = held_out.positive(study.task, threshold) == ill
    return {
        "accuracy": ratio(total(right), count),
        "sensitivity": ratio(total(right & ill), total(ill)),
        "specificity": ratio(total(right & ~ill), total(~ill)),
        "auc": score,
        "majority_rate": ratio(total((held_out.base_odds[held_out.fold, study.task] > 0) == ill), count),
    }


def bootstrap(study: Study, held_out: HeldOut, threshold: str) -> Draws:
    blocks = [_metrics(study, held_out, threshold, weights) for weights in row_weights(study)]
    return {metric: np.vstack([block[metric] for block in blocks]) for metric in blocks[0]}


def _rows(tasks: tuple[str, ...], method: str, metric: str, draws: Floats) -> Iterator[tuple[object, ...]]:
    draws = np.column_stack([draws, mean_of_defined(draws)])
    lows, highs = interval(draws)
    for task, value, low, high in zip((*tasks, MEAN), draws[0], lows, highs, strict=True):
        yield method, task, metric, value, low, high


def summarise(study: Study, draws: Mapping[str, Draws]) -> pd.DataFrame:
    """One row per method, task and metric. Differences are metrics too, named like `auc_minus_local`."""
    rows: list[tuple[object, ...]] = []
    for method, metrics in draws.items():
        for metric, values in metrics.items():
            rows += _rows(study.tasks, method, metric, values)
            for other in REFERENCES:
                if other in draws and other != method and metric != "majority_rate":
                    rows += _rows(study.tasks, method, f"{metric}_minus_{other}", values - draws[other][metric])
    return pd.DataFrame(rows, columns=COLUMNS)
