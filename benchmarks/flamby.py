"""Score FMLADACV, as it comes, on the fixed split of FLamby's Fed-Heart-Disease benchmark."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from fmlada import FMLADACV

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table", type=Path, help="the UCI heart table, with the columns task and label")
parser.add_argument("split", type=Path, help="FLamby's split, with the columns task, row_in_file and split")
options = parser.parse_args()

table = pd.read_csv(options.table)
table = table.assign(row_in_file=table.groupby("task").cumcount()).merge(pd.read_csv(options.split))
X = table[["age", "sex", "cp", "trestbps", "chol", "fbs", "restecg", "thalach", "exang", "oldpeak"]]
X, training = pd.get_dummies(X, columns=["cp", "restecg"], dtype=float), table.split == "train"
model = FMLADACV().fit(X[training], table.label[training], task=table.task[training])

test = table[~training]
right = model.predict(X[~training], task=test.task) == test.label
commoner = table[training].groupby("task").label.mean() > 0.5
rng = np.random.default_rng(0)
resampled = np.mean(
    [rng.choice(rows, (10_000, len(rows))).mean(axis=1) for _, rows in right.groupby(test.task)], axis=0
)
print(
    f"mean accuracy over hospitals {right.groupby(test.task).mean().mean():.3f}",
    np.percentile(resampled, [2.5, 97.5]).round(3),
)
print(f"accuracy over all test rows  {right.mean():.3f}")
print(f"majority rate over hospitals {(test.task.map(commoner) == test.label).groupby(test.task).mean().mean():.3f}")
