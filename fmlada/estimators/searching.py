"""Inside scikit-learn's searches, a score that cannot be right must stop the search."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

NEEDS_TASK = (
    "Pass task= to say which applies. In a search or cross_validate, call sklearn.set_config(enable_metadata_routing"
    "=True), and leave scoring unset or use fmlada.task_scorer(name): named scorers do not pass the task on. Nor do "
    "cross_val_predict and a search's own predict: call predict on each fitted estimator, such as best_estimator_."
)
NOTHING_TO_SCORE = "The outcome varies within no task of these rows, so they cannot be scored. Use larger folds."

# Kept apart from the estimators, so that no pickle holds people's ids.
_TRAINED_ON = WeakKeyDictionary[object, pd.Index]()


@contextmanager
def stopping_searches() -> Iterator[None]:
    """A search turns an error in scoring into a warning and NaN, and then refits its first candidate as the best.

    The warning quotes the traceback. So make errors of the warnings that quote a traceback through this folder.
    """
    try:
        yield
    except Exception:
        warnings.filterwarnings("error", f"(?s)Scoring failed.*{re.escape(str(Path(__file__).parent))}", UserWarning)
        raise


def remember_subjects(estimator: object, subject: ArrayLike | None) -> None:
    _TRAINED_ON.pop(estimator, None)
    if subject is not None:
        _TRAINED_ON[estimator] = pd.Index(np.array(subject, dtype=object))


def check_held_out(estimator: object, subject: ArrayLike | None) -> None:
    """The training rows themselves may be scored, as for `return_train_score`."""
    if subject is None or estimator not in _TRAINED_ON:
        return
    scored, trained = pd.Index(np.array(subject, dtype=object)), _TRAINED_ON[estimator]
    if not scored.equals(trained) and (both := scored.unique().isin(trained).sum()):
        raise ValueError(
            f"The model was fitted on other rows of {both} of these subjects, so their score would flatter it. "
            "Split by subject: cv=GroupKFold(), with groups=subject."
        )
