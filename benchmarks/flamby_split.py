"""The patients and measurements of FLamby's Fed-Heart-Disease benchmark, from the files named on the command line."""

import argparse
from pathlib import Path

import pandas as pd


def read_split(description: str | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table with the columns task, label and split; and the features."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("table", type=Path, help="the UCI heart table, with the columns task and label")
    parser.add_argument("split", type=Path, help="FLamby's split, with the columns task, row_in_file and split")
    options = parser.parse_args()
    table = pd.read_csv(options.table)
    table = table.assign(row_in_file=table.groupby("task").cumcount()).merge(pd.read_csv(options.split))
    X = table[["age", "sex", "cp", "trestbps", "chol", "fbs", "restecg", "thalach", "exang", "oldpeak"]]
    return table, pd.get_dummies(X, columns=["cp", "restecg"], dtype=float)
