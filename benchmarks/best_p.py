"""Does the best p fall as tasks differ, as the paper says? And which p finds the planted features? Simulated."""

import numpy as np
import pandas as pd

from fmlada._utils.parallel import one_blas_thread
from fmlada.data.simulations import simulate
from fmlada.model_selection.grid import Grid, tune

PS = (0.1, 0.25, 0.5, 0.75, 1.0)
DRAWS, TRAINING_ROWS, ROWS = 40, 50, 1050

records = []
with one_blas_thread():
    for similarity in (1.0, 0.5, 0.0):
        for seed in range(DRAWS):
            study = simulate(rows=ROWS, similarity=similarity, shift=0, seed=seed)
            known, planted = study.subject % ROWS < TRAINING_ROWS, study.truth.any(axis=1)
            training, test = study.take(known), study.take(~known)
            for p in PS:
                model = tune(training, Grid().fixing(p=p, sharing=0.0)).model(training, "best")
                auc, kept = test.score_per_task(model.scores(test.X, test.task)).mean(), model.G.any(axis=1)
                records.append((similarity, seed, p, auc, np.sum(kept & planted), np.sum(kept & ~planted)))

table = pd.DataFrame(records, columns=["similarity", "seed", "p", "auc", "found", "false"])
print("| task similarity |", " | ".join(f"p = {p:g}" for p in PS), "| AUC at 0.5 less at 1 |\n|---|" + "--:|" * 6)
for similarity, runs in table.groupby("similarity", sort=False):
    cells = [f"{row.auc:.3f}; {row.found:.1f} + {row.false:.1f}" for row in runs.groupby("p").mean().itertuples()]
    aucs = runs.pivot_table(index="seed", columns="p", values="auc")
    gain = aucs[0.5] - aucs[1.0]
    print(f"| {similarity:g} |", " | ".join(cells), f"| {gain.mean():+.3f} ± {gain.sem():.3f} |")
