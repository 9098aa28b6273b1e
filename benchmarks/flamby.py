"""Score FMLADACV, as it comes, on the fixed split of FLamby's Fed-Heart-Disease benchmark."""

import numpy as np
from flamby_split import read_split

from fmlada import FMLADACV

table, X = read_split(__doc__)
training = table.split == "train"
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
