"""Accuracy of the sites' own models on the fixed split of FLamby's Fed-Heart-Disease benchmark, at several ε."""

import numpy as np
import pandas as pd
from flamby_split import read_split

from fmlada.data.study import Study
from fmlada.federation.simulation import simulate
from fmlada.outcomes import Binary

table, X = read_split(__doc__)
task, tasks = pd.factorize(table.task)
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
