"""ptLasso (Craig et al. 2025) for accuracy.py. It needs NumPy 1, so it runs in an environment of its own."""

import sys
from pathlib import Path

import numpy as np
from ptlasso import PretrainedLassoCV

file = Path(sys.argv[1])
rows = np.load(file)
grid = {
    "alphas": [0.0, 0.5, 1.0],
    "n_folds": 3,
    "lmda_path_size": 30,
    "min_ratio": 0.01,
    "overall_lambda": "lambda.min",
}
try:
    model = PretrainedLassoCV(family="binomial", verbose=False, n_threads=1, **grid)
    scores = model.fit(rows["X"], rows["y"].astype(float), rows["task"]).predict(rows["X_test"], rows["task_test"])
except (ValueError, RuntimeError, IndexError, AssertionError) as error:
    print(f"ptLasso could not fit a split: {error}", file=sys.stderr)
    scores = np.full(len(rows["X_test"]), np.nan)
np.save(file.with_name("scores.npy"), scores)
