"""The comparison in sentences, each computed from the table."""

from collections import defaultdict

import numpy as np
import pandas as pd

from fmlada.comparison.summary import MEAN
from fmlada.data.study import Study
from fmlada.evaluation.metrics import score_key, score_name
from fmlada.text import with_interval as with_interval

Entry = tuple[float, float, float]
_OTHERS_FOR_CLASSES = {"accuracy": "Accuracy", "sensitivity": "Sensitivity", "specificity": "Specificity"}


def main_metric(study: Study) -> tuple[str, str]:
    """The score that tuning uses: its name in the table, and in print."""
    return score_key(study), score_name(study)


def metrics_of(study: Study) -> dict[str, str]:
    """Each metric's name in print, the main one first."""
    return dict([main_metric(study)]) | (_OTHERS_FOR_CLASSES if study.classes else {"rmse": "RMSE"})


def entries(table: pd.DataFrame, method: str, metric: str) -> dict[str, Entry]:
    """By task, a value and its interval; NaN where there is none."""
    rows = table[(table.method == method) & (table.metric == metric)]
    found = zip(rows.task, zip(rows.value, rows.low, rows.high, strict=True), strict=True)
    return defaultdict(lambda: (np.nan, np.nan, np.nan), found)


def entry(table: pd.DataFrame, method: str, metric: str, task: str = MEAN) -> Entry:
    return entries(table, method, metric)[task]


def class_name(study: Study, name: str) -> str:
    """A class of the outcome, in quotation marks."""
    return f"“{name}”"


def upward(study: Study) -> str:
    """What a positive weight points to."""
    return class_name(study, study.classes[1]) if study.classes else "a higher outcome"


def verdict(low: float, high: float) -> str:
    """On a difference, by its interval."""
    return "better than" if low > 0 else "worse than" if high < 0 else "not clearly different from"
