"""Refuse a score that cannot be right: one without the rows' tasks, or of people that the model was fitted on."""

from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

NEEDS_TASK = (
    "Pass task= to say which applies. Searches, named scorers and cross_val_predict do not pass it on, so for those, "
    "make the task a column of X and name it with task_column=. Or call sklearn.set_config(enable_metadata_routing="
    "True), score with fmlada.task_scorer(name), and predict with each fitted estimator, such as best_estimator_."
)
NOTHING_TO_SCORE = "The outcome varies within no task of these rows, so they cannot be scored. Use larger folds."

# Kept apart from the estimators, so that no pickle holds people's ids.
_TRAINED_ON = WeakKeyDictionary[object, pd.Index]()


def remember_subjects(estimator: object, subject: ArrayLike | None) -> None:
    _TRAINED_ON.pop(estimator, None)
    if subject is not None:
        _TRAINED_ON[estimator] = pd.Index(np.array(subject, dtype=object))


def check_held_out(estimator: object, subject: ArrayLike | None, even_the_same_rows: bool = False) -> None:
    """By default the training rows themselves may be scored, as for `return_train_score`."""
    if subject is None or estimator not in _TRAINED_ON:
        return
    scored, trained = pd.Index(np.array(subject, dtype=object)), _TRAINED_ON[estimator]
    if (even_the_same_rows or not scored.equals(trained)) and (both := scored.unique().isin(trained).sum()):
        raise ValueError(
            f"The model was fitted on other rows of {both} of these subjects, so their score would flatter it. "
            "Split by subject: cv=GroupKFold(), with groups=subject."
        )
