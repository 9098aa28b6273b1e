"""Accuracy of the sites' own models on the fixed split of FLamby's Fed-Heart-Disease benchmark, at several ε."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from fmlada.data.study import Study
from fmlada.federation.simulation import simulate
from fmlada.outcomes import Binary

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table", type=Path, help="the UCI heart table, with the columns task and label")
parser.add_argument("split", type=Path, help="FLamby's split, with the columns task, row_in_file and split")
options = parser.parse_args()

table = pd.read_csv(options.table)
table = table.assign(row_in_file=table.groupby("task").cumcount()).merge(pd.read_csv(options.split))
X = table[["age", "sex", "cp", "trestbps", "chol", "fbs", "restecg", "thalach", "exang", "oldpeak"]]
X, (task, tasks) = pd.get_dummies(X, columns=["cp", "restecg"], dtype=float), pd.factorize(table.task)
y = np.where(table.label > 0, 1.0, -1.0)
study = Study(X.to_numpy(float), y, task, np.arange(len(y)), tuple(X), tuple(tasks), Binary())
training, test = (study.take((table.split == part).to_numpy()) for part in ("train", "test"))

print("| ε | Own models: mean over hospitals | over all rows | Coordinator's: mean over hospitals | over all rows |")
for epsilon in (1, 4, 5, 8, None):
    found = []
    for run in (simulate(training, epsilon, seed) for seed in range(5 if epsilon else 1)):
        rights = (pd.Series(each.scores(test.X, test.task) * test.y > 0) for each in (run, run.model))
        found.append([figure for right in rights for figure in (right.groupby(test.task).mean().mean(), right.mean())])
    print(f"| {epsilon or 'no noise'} |", " | ".join(f"{each:.3f}" for each in np.mean(found, axis=0)), "|", flush=True)
