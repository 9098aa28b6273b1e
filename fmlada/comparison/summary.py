"""Compare methods: metrics of their held-out scores, with intervals from a bootstrap over subjects.

Every method gets the same draws, so differences are paired. The models are not refitted, so the intervals
leave out the variance of fitting.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from fmlada._utils.parallel import Tick, no_tick, one_blas_thread
from fmlada._utils.typing import Floats, Ints
from fmlada._utils.validation import check_choice
from fmlada.baselines import METHODS, OURS, REFERENCES, methods_for
from fmlada.data.study import Study
from fmlada.metrics.intervals import Draws, interval, row_weights
from fmlada.metrics.scores import ratio
from fmlada.model import THRESHOLDS
from fmlada.model_selection.grid import RECOMMENDED
from fmlada.model_selection.method import Method
from fmlada.model_selection.nested import HeldOut, nested

MEAN = ""  # In place of a task's name, for the mean over tasks.
COLUMNS = ["method", "task", "metric", "value", "low", "high"]
FEWEST_FOR_INTERVAL = 5  # People. A bootstrap of fewer shows little of how far the truth may lie.


def resampled_scores(study: Study, scores: Floats, fold: Ints) -> Floats:
    """(1 + DRAWS, tasks): each task's AUC or R^2 under each of `row_weights`."""
    tally_with = study.weighted_tally(scores, fold)
    return np.vstack([tally_with(weights).per_task for weights in row_weights(study.subject)])


def bootstrap(study: Study, held_out: HeldOut, threshold: str) -> Draws:
    outcome, cuts = study.outcome, held_out.cuts(threshold)[held_out.fold, study.task]
    tally_with = study.weighted_tally(held_out.scores, held_out.fold)
    others = outcome.other_metrics(study.y, study.task, len(study.tasks), held_out.scores, cuts)
    batches = [{outcome.score_key: tally_with(each).per_task} | others(each) for each in row_weights(study.subject)]
    return {metric: np.vstack([batch[metric] for batch in batches]) for metric in batches[0]}


def people_behind(study: Study) -> dict[str, Ints]:
    """For each metric and task, how many people the figure rests on. For AUC, those of the rarer class."""
    return study.outcome.people_behind(study.people_per_task(), study.class_counts())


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
                if other in draws and other != method and metric in study.outcome.metrics:
                    rows += _rows(
                        study, people[metric], method, f"{metric}_minus_{other}", values - draws[other][metric]
                    )
    return pd.DataFrame(rows, columns=COLUMNS)


def evaluate(
    study: Study, methods: Sequence[str] | None, threshold: str, tick: Tick = no_tick, ours: Method = RECOMMENDED
) -> tuple[dict[str, HeldOut], pd.DataFrame]:
    """Each method's held-out scores, and the table of results. `ours` takes the place of the method fmlada."""
    check_choice("threshold", threshold, THRESHOLDS)
    chosen = {key: ours if key == OURS else METHODS[key] for key in methods_for(study, methods)}
    with one_blas_thread():
        held_out = {key: nested(study, method, tick) for key, method in chosen.items()}
        return held_out, summarise(study, {key: bootstrap(study, each, threshold) for key, each in held_out.items()})
