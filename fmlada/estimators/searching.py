"""Refuse a score that cannot be right: one without the rows' tasks, or of people that the model was fitted on."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fmlada.data.duplicates import spread

NEEDS_TASK = (
    "Pass task= to say which applies. Searches, named scorers and cross_val_predict do not pass it on, so for those, "
    "make the task a column of X and name it with task_column=. Or call sklearn.set_config(enable_metadata_routing="
    "True), score with fmlada.task_scorer(name), and predict with each fitted estimator, such as best_estimator_."
)
NOTHING_TO_SCORE = "The outcome varies within no task of these rows, so they cannot be scored. Use larger folds."

# Kept apart from the estimators, so that no pickle holds people's ids.
_TRAINED_ON = WeakKeyDictionary[object, tuple[pd.Index, list[int]]]()


def _fingerprint(X: Any, subject: ArrayLike) -> list[int]:
    """Of some columns, each in any order, since `permutation_importance` shuffles one at a time."""
    frame = pd.DataFrame(X, copy=False)
    columns = [pd.Series(np.asarray(subject)), *(frame.iloc[:, at] for at in spread(frame.shape[1], 12))]
    return [int(pd.util.hash_pandas_object(column, index=False).sum()) for column in columns]


def remember_subjects(estimator: object, X: Any, subject: ArrayLike | None) -> None:
    _TRAINED_ON.pop(estimator, None)
    if subject is not None:
        _TRAINED_ON[estimator] = pd.Index(np.array(subject, dtype=object)), _fingerprint(X, subject)


def check_held_out(estimator: object, X: Any, subject: ArrayLike | None, even_the_same_rows: bool = False) -> None:
    """By default the training rows themselves may be scored, as for `return_train_score`."""
    if subject is None or estimator not in _TRAINED_ON:
        return
    trained, fingerprint = _TRAINED_ON[estimator]
    both = pd.Index(np.array(subject, dtype=object)).unique().isin(trained).sum()
    if both and (even_the_same_rows or _fingerprint(X, subject) != fingerprint):
        raise ValueError(
            f"The model was fitted on rows of {both} of these subjects, so their score would flatter it. "
            "Split by subject: cv=GroupKFold(), with groups=subject."
        )
