"""Metrics of held-out scores, with intervals from a bootstrap over subjects.

Every method gets the same draws, so differences are paired. The models are not refitted, so the intervals
leave out the variance of fitting.
"""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import pandas as pd

from fmlada.arrays import Floats, Ints
from fmlada.comparison.methods import REFERENCES
from fmlada.comparison.nested import HeldOut
from fmlada.data.study import Study
from fmlada.evaluation.metrics import ratio, reweighable, score_key
from fmlada.evaluation.resampling import interval, row_weights

MEAN = ""  # In place of a task's name, for the mean over tasks.
COLUMNS = ["method", "task", "metric", "value", "low", "high"]
_METRICS = ("accuracy", "sensitivity", "specificity", "auc", "majority_rate", "r2", "rmse")  # In the table's order.

FEWEST_FOR_INTERVAL = 5  # People. A bootstrap of fewer shows little of how far the truth may lie.

Draws = dict[str, Floats]  # By metric: (1 + DRAWS, tasks), the study as it is and then each resample.


def _totals(weights: Floats, group: Ints, groups: int) -> Floats:
    return np.array([np.bincount(group, version, groups) for version in weights])


def _errors(study: Study, held_out: HeldOut) -> Callable[[Floats], Draws]:
    squares, tasks = (held_out.scores - study.y) ** 2, len(study.tasks)

    def metrics(weights: Floats) -> Draws:
        return {"rmse": np.sqrt(ratio(*(_totals(each, study.task, tasks) for each in (weights * squares, weights))))}

    return metrics


def _rates(study: Study, held_out: HeldOut, threshold: str) -> Callable[[Floats], Draws]:
    ill, shape = study.y > 0, (len(study.tasks), 2, 2, 2)
    right = held_out.positive(study.task, threshold) == ill
    # Over all of a task's rows. In an even task, the training folds' commoner class is the held-out fold's rarer one.
    majority_right = (np.bincount(study.task, study.y, len(study.tasks)) > 0)[study.task] == ill
    kind = np.ravel_multi_index((study.task, majority_right, ill, right), shape)

    def metrics(weights: Floats) -> Draws:
        counts = _totals(weights, kind, 8 * len(study.tasks)).reshape(-1, *shape)
        by_class = counts.sum(axis=2)
        return {
            "accuracy": _share(by_class.sum(axis=2)),
            "sensitivity": _share(by_class[:, :, 1]),
            "specificity": _share(by_class[:, :, 0]),
            "majority_rate": _share(counts.sum(axis=(3, 4))),
        }

    return metrics


def _share(counts: Floats) -> Floats:
    """The last axis counts the wrong answers and the right ones."""
    return ratio(counts[..., 1], counts[..., 0] + counts[..., 1])


def bootstrap(study: Study, held_out: HeldOut, threshold: str) -> Draws:
    tally_with = reweighable(study, held_out.scores, held_out.fold)
    others = _rates(study, held_out, threshold) if study.classes else _errors(study, held_out)
    blocks = [others(weights) | {score_key(study): tally_with(weights).per_task} for weights in row_weights(study)]
    return {metric: np.vstack([block[metric] for block in blocks]) for metric in _METRICS if metric in blocks[0]}


def people_behind(study: Study) -> dict[str, Ints]:
    """For each metric and task, how many people the figure rests on. For AUC, those of the rarer class."""
    controls, cases = study.class_counts().T
    by_class = {"auc": np.minimum(cases, controls), "sensitivity": cases, "specificity": controls}
    return dict.fromkeys(_METRICS, study.people_per_task()) | by_class


def _rows(study: Study, people: Ints, method: str, metric: str, draws: Floats) -> Iterator[tuple[object, ...]]:
    """A task with too few people for an interval also counts for less in the mean, which it could otherwise swing."""
    weights = np.minimum(people / FEWEST_FOR_INTERVAL, 1) ** 2 * ~np.isnan(draws)
    draws = np.column_stack([draws, ratio(np.nansum(weights * draws, axis=1), weights.sum(axis=1))])
    enough = np.append(people, people[~np.isnan(draws[0, :-1])].sum()) >= FEWEST_FOR_INTERVAL
    lows, highs = np.where(enough, interval(draws, metric), np.nan)
    for task, value, low, high in zip((*study.tasks, MEAN), draws[0], lows, highs, strict=True):
        yield method, task, metric, value, low, high


def summarise(study: Study, draws: Mapping[str, Draws]) -> pd.DataFrame:
    """One row per method, task and metric. Differences are metrics too, named like `auc_minus_local`."""
    rows: list[tuple[object, ...]] = []
    people = people_behind(study)
    for method, metrics in draws.items():
        for metric, values in metrics.items():
            rows += _rows(study, people[metric], method, metric, values)
            for other in REFERENCES:
                if other in draws and other != method and metric != "majority_rate":
                    rows += _rows(
                        study, people[metric], method, f"{metric}_minus_{other}", values - draws[other][metric]
                    )
    return pd.DataFrame(rows, columns=COLUMNS)
