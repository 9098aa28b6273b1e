"""The report's tables. Each cell is a count or a summary of many people, never one person's value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fmlada._utils.text import with_interval
from fmlada._utils.typing import Floats
from fmlada.alignment import FEWEST_PEOPLE, moments_of
from fmlada.baselines import METHODS, OURS, REFERENCES
from fmlada.comparison.summary import MEAN
from fmlada.comparison.wording import entries, entry
from fmlada.data.study import Study
from fmlada.intake.log import counts


class Captioned(NamedTuple):
    table: pd.DataFrame
    caption: str


def one_row_a_record(study: Study) -> Study:
    """Without the copies that stages make of their shared rows."""
    return study.take(study.stages.first_rows()) if study.stages else study


def cohort(study: Study) -> Captioned:
    table = counts(study).reset_index()
    table["Missing values"] = [f"{np.isnan(study.X[rows]).mean():.1%}" for rows in study.task_rows()]
    caption = "The cohort, by task."
    if study.classes:
        caption += " The classes are counted in subjects."
    if study.stages:
        caption += " The comparison group is shared between tasks."
    return Captioned(table, caption)


def features(study: Study) -> Captioned:
    records = one_row_a_record(study)
    rows, people, mean, squares = moments_of(records.X, records.subject)
    spread = np.sqrt(squares / np.maximum(rows - 1, 1))
    columns = {"Feature": study.features, "Missing": [f"{1 - known / len(records.y):.1%}" for known in rows]}
    for heading, values in (("Mean", mean), ("SD", spread)):
        rounded = (np.format_float_positional(value, 4, fractional=False, trim="-") for value in values)
        columns[heading] = np.where(people >= FEWEST_PEOPLE, list(rounded), "withheld").tolist()
    caption = f"The features, over all records. Summaries of fewer than {FEWEST_PEOPLE} subjects are withheld."
    return Captioned(pd.DataFrame(columns), caption)


def _cells(results: pd.DataFrame, method: str, metric: str, tasks: Sequence[str], signed: bool = False) -> list[str]:
    found = entries(results, method, metric)
    return [with_interval(*found[task], signed=signed) for task in tasks]


def performance(study: Study, results: pd.DataFrame, methods: Sequence[str]) -> Captioned:
    columns = {"Method": [METHODS[key].name for key in methods]}
    for metric, name in study.outcome.metrics.items():
        columns[name] = [with_interval(*entry(results, key, metric)) for key in methods]
    caption = "Held-out performance: the mean over tasks, with 95% intervals."
    if study.classes:
        majority = entry(results, OURS, "majority_rate")[0]
        caption += f" Always answering with a task's commoner class has an accuracy of {majority:.3f}."
    return Captioned(pd.DataFrame(columns), caption)


def by_task(study: Study, results: pd.DataFrame) -> Captioned:
    columns = {name: _cells(results, OURS, metric, study.tasks) for metric, name in study.outcome.metrics.items()}
    caption = f"Held-out performance of {METHODS[OURS].name} in each task, with 95% intervals."
    return Captioned(pd.DataFrame({"Task": study.tasks, **columns}), caption)


def differences(study: Study, results: pd.DataFrame, methods: Sequence[str]) -> Captioned:
    metric, name = study.outcome.score_key, study.outcome.score_name
    columns = {"Task": [*study.tasks, "Mean over tasks"]}
    for other in (key for key in REFERENCES if key in methods):
        cells = _cells(results, OURS, f"{metric}_minus_{other}", (*study.tasks, MEAN), signed=True)
        columns[f"Against {METHODS[other].name.lower()}"] = cells
    caption = f"Paired differences in {name}, with 95% intervals. Above zero favours {METHODS[OURS].name}."
    return Captioned(pd.DataFrame(columns), caption)


def weights(study: Study, G: Floats) -> pd.DataFrame:
    return pd.DataFrame(G, columns=[f"weight: {task}" for task in study.tasks], index=study.features).reset_index(
        names="feature"
    )
