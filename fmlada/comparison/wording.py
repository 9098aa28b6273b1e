"""The comparison in sentences, each computed from the table."""

import numpy as np
import pandas as pd

from fmlada.comparison.summary import MEAN
from fmlada.data.study import Study
from fmlada.evaluation.metrics import score_name

_OTHERS_FOR_CLASSES = {"accuracy": "Accuracy", "sensitivity": "Sensitivity", "specificity": "Specificity"}


def main_metric(study: Study) -> tuple[str, str]:
    """The score that tuning uses: its name in the table, and in print."""
    return "auc" if study.classes else "r2", score_name(study)


def metrics_of(study: Study) -> dict[str, str]:
    """Each metric's name in print, the main one first."""
    return dict([main_metric(study)]) | (_OTHERS_FOR_CLASSES if study.classes else {"rmse": "RMSE"})


def entry(table: pd.DataFrame, method: str, metric: str, task: str = MEAN) -> tuple[float, float, float]:
    """A value and its interval; NaN where there is none."""
    rows = np.flatnonzero((table.method == method) & (table.metric == metric) & (table.task == task))
    value, low, high = (table[name].iloc[rows[0]] if len(rows) else np.nan for name in ("value", "low", "high"))
    return value, low, high


def with_interval(value: float, low: float, high: float, signed: bool = False) -> str:
    form = "+.3f" if signed else ".3f"
    return "undefined" if pd.isna(value) else f"{value:{form}} ({low:{form}} to {high:{form}})"


def verdict(low: float, high: float) -> str:
    """On a difference, by its interval."""
    return "better than" if low > 0 else "worse than" if high < 0 else "not clearly different from"
