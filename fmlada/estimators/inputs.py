"""From the arrays and data frames that callers pass, to a study."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.multiclass import check_classification_targets

from fmlada.arrays import Floats, Ints
from fmlada.data.study import Study

ONLY_TASK = "all"
ROW_CHECKS = {"dtype": float, "ensure_all_finite": "allow-nan"}  # For scikit-learn's validators.


class Given(NamedTuple):
    """A study, with its tasks and classes as the caller's own values."""

    study: Study
    tasks: NDArray[Any]
    classes: NDArray[Any] | None


def numbered(name: str, values: ArrayLike, rows: int) -> tuple[Ints, NDArray[Any]]:
    """Each row's number, and the sorted distinct values that the numbers stand for."""
    if np.shape(values) != (rows,):
        raise ValueError(f"{name} must have one entry for each of the {rows} rows; got shape {np.shape(values)}.")
    numbers, names = pd.factorize(pd.Series(values).to_numpy(), sort=True)
    if (numbers < 0).any():
        raise ValueError(f"{name} is missing in {np.sum(numbers < 0)} of the {rows} rows.")
    return numbers.astype(np.int64), names


def _two_classes(y: NDArray[Any]) -> tuple[Floats, NDArray[Any]]:
    if len(pd.unique(y)) != 2:
        check_classification_targets(y)
    label, classes = numbered("y", y, len(y))
    if len(classes) == 1:
        raise ValueError("y holds only one class, so there is nothing to tell apart.")
    if len(classes) > 2:
        raise ValueError(f"Only binary classification is supported. y has {len(classes)} classes.")
    return 2.0 * label - 1, classes


def _numbers(y: NDArray[Any]) -> Floats:
    values = y.astype(float)
    if np.ptp(values) == 0:
        raise ValueError(f"y is constant in its {len(y)} sample(s), so there is nothing to predict.")
    return values


def given(
    X: Floats,
    y: NDArray[Any],
    task: ArrayLike | None,
    subject: ArrayLike | None,
    features: Sequence[Any],
    continuous: bool,
) -> Given:
    outcome, classes = (_numbers(y), None) if continuous else _two_classes(y)
    number, tasks = numbered("task", np.full(len(X), ONLY_TASK) if task is None else task, len(X))
    person = np.arange(len(X)) if subject is None else numbered("subject", subject, len(X))[0]
    names = None if classes is None else (str(classes[0]), str(classes[1]))
    return Given(
        Study(X, outcome, number, person, tuple(map(str, features)), tuple(map(str, tasks)), names), tasks, classes
    )
