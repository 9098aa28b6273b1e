"""The comparison in sentences, each computed from the table."""

import pandas as pd

from fmlada.comparison.summary import MEAN
from fmlada.data.study import Study

_FOR_CLASSES = {"auc": "AUC", "accuracy": "Accuracy", "sensitivity": "Sensitivity", "specificity": "Specificity"}


def metrics_of(study: Study) -> dict[str, str]:
    """Each metric's name in print, the main one first."""
    return _FOR_CLASSES if study.classes else {"r2": "R²", "rmse": "RMSE"}


def main_metric(study: Study) -> tuple[str, str]:
    return next(iter(metrics_of(study).items()))


def entry(table: pd.DataFrame, method: str, metric: str, task: str = MEAN) -> tuple[float, float, float]:
    """A value and its interval; NaN where there is none."""
    rows = table[(table.method == method) & (table.metric == metric) & (table.task == task)]
    value, low, high = rows[["value", "low", "high"]].reset_index(drop=True).reindex([0]).to_numpy(float)[0]
    return value, low, high


def with_interval(value: float, low: float, high: float, signed: bool = False) -> str:
    form = "+.3f" if signed else ".3f"
    return "undefined" if pd.isna(value) else f"{value:{form}} ({low:{form}} to {high:{form}})"


def verdict(low: float, high: float) -> str:
    """On a difference, by its interval."""
    return "better than" if low > 0 else "worse than" if high < 0 else "not clearly different from"
