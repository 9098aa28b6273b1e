"""Score new rows with a predictor. Columns are found by name, and each row's score depends on that row alone."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from fmlada.arrays import Bools, Floats
from fmlada.comparison.nested import THRESHOLDS
from fmlada.comparison.staging import likeliest_stage
from fmlada.export.predictor import Predictor
from fmlada.intake import Encoded, Encoding, Table, combine, read_files
from fmlada.intake.arranging import propose_arrangement
from fmlada.intake.column import Column
from fmlada.intake.reading import File
from fmlada.settings import check_choice


class Scored(NamedTuple):
    scores: pd.DataFrame
    notes: tuple[str, ...]  # What was changed, skipped or not understood in the files.


def new_rows(
    files: Iterable[File], tables: Sequence[str] = (), join: Sequence[str] | None = None, decimal: str | None = None
) -> Table:
    """Several files or sheets are stacked or joined as they are for a study."""
    read = read_files(files, decimal)
    return combine(read, *propose_arrangement(read, tables, join))


def _with_unused_inputs(table: Table, encoding: Encoding, used: Bools) -> Table:
    """Nobody need measure what a sparse model has dropped."""
    each_inputs = np.split(used, np.cumsum([len(each.features) for each in encoding.inputs])[:-1])
    unused = (each.column for each, features in zip(encoding.inputs, each_inputs, strict=True) if not features.any())
    absent = dict.fromkeys((name for name in unused if not table.find(name)), Column.filled(None, table.rows))
    return replace(table, columns=table.columns | absent)


def _by_own_task(predictor: Predictor, rows: Encoded, cuts: Floats) -> dict[str, Any]:
    assert rows.task is not None
    score = predictor.model.scores(rows.X, rows.task)
    columns = {"task": np.array(predictor.encoding.tasks, dtype=object)[rows.task], "score": score}
    if predictor.classes:
        called = np.array(predictor.classes, dtype=object)[(score > cuts[rows.task]).astype(int)]
        columns |= {"probability": expit(score), "predicted": called}
    return columns


def _by_every_task(predictor: Predictor, rows: Encoded, cuts: Floats) -> dict[str, Any]:
    """A new patient's stage is unknown. Unless a task was named, `score` is that of the task that scores highest."""
    tasks, names = predictor.encoding.tasks, np.array(predictor.stages, dtype=object)
    every = predictor.model.scores_by_every_task(rows.X)
    task = every.argmax(axis=1) if rows.task is None else rows.task
    score = every[np.arange(len(task)), task]
    called = names[likeliest_stage(every - cuts, len(names) > len(tasks))]
    columns = {"task": names[task], "score": score, "probability": expit(score), "predicted": called}
    for name, scores in zip(tasks, every.T, strict=True):
        columns |= {f"score: {name}": scores, f"probability: {name}": expit(scores)}
    return columns


def predict(
    predictor: Predictor,
    rows: Table | Iterable[File],
    task: str | None = None,
    threshold: str = "balanced",
    keep: Sequence[str] = (),
) -> Scored:
    """A row of scores for each row, in order. `task` puts all rows in one task; `keep` copies columns, such as ids."""
    check_choice("threshold", threshold, THRESHOLDS)
    table = rows if isinstance(rows, Table) else new_rows(rows)
    used = (np.count_nonzero(predictor.model.G, axis=1) > 0) | (predictor.model.alignment.mixing is not None)
    encoded = predictor.encoding.apply(_with_unused_inputs(table, predictor.encoding, used), task)
    cuts = np.zeros(len(predictor.encoding.tasks))
    if predictor.prevalence is not None and threshold == "balanced":
        cuts = logit(predictor.prevalence)
    columns = {"row": np.arange(1, table.rows + 1)}
    columns |= (_by_every_task if predictor.stages else _by_own_task)(predictor, encoded, cuts)
    columns["missing_features"] = np.count_nonzero(np.isnan(encoded.X) & used, axis=1)
    kept = {
        f"{name} (input)" if name in columns else name: table[name].text.to_numpy(zero_copy_only=False)
        for name in map(table.require, keep)
    }
    simulated = ["This model was fitted to simulated data. Its scores say nothing of real people."]
    return Scored(pd.DataFrame(kept | columns), (*table.log, *encoded.warnings, *simulated * predictor.simulated))
