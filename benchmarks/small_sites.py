"""What joining is worth to small hospitals, at known hospitals and at new ones, and what `update` adds.

The table is as for accuracy.py. Its sites of 150 people or more are the study, and those of 80 to 149 are the new ones.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from accuracy import markdown, read_table
from scipy.special import expit

from fmlada._utils.parallel import one_blas_thread
from fmlada._utils.typing import Bools, Floats
from fmlada.baselines import METHODS, OURS
from fmlada.comparison.new_site import updated
from fmlada.data.study import Study
from fmlada.model_selection.grid import RECOMMENDED

SIZES, UPDATE_SIZES, RIVALS = (10, 20, 40, 120), (20, 50), ("local", "pooled", "lasso", "mixed")


def first(study: Study, count: int, seed: int) -> Bools:
    """A random `count` rows of each task."""
    rng, chosen = np.random.default_rng(seed), np.zeros(len(study.y), dtype=bool)
    for rows in study.task_rows():
        chosen[rng.permutation(rows)[:count]] = True
    return chosen


def judged(test: Study, scores: Floats, where: str) -> dict[str, float]:
    brier = np.mean((expit(scores) - (test.y > 0)) ** 2)
    return {f"AUC{where}": float(test.tally(scores).mean[0]), f"Brier{where}": float(brier)}


def joining(known: Study, new: Study, seed: int) -> Iterator[dict[str, Any]]:
    for size in SIZES:
        chosen = first(known, size, seed)
        test = known.take(~chosen)
        for key in (OURS, *RIVALS):
            model = METHODS[key].fit(known.take(chosen))
            row = {"run": f"{size} a site, {key}"} | judged(test, model.scores(test.X, test.task), "")
            yield row | (
                judged(new, model.new_site_scores(new.X), ", new sites") if METHODS[key].serves_new_sites else {}
            )


def updating(known: Study, new: Study, seed: int) -> Iterator[dict[str, Any]]:
    model = RECOMMENDED.final_model(known.take(first(known, 40, seed)))
    for size in UPDATE_SIZES:
        chosen = first(new, size, seed)
        own, test = new.take(chosen), new.take(~chosen)
        after = np.empty(len(test.y))
        for m, rows in enumerate(test.task_rows()):
            after[rows] = updated(model, own.only([m]), "new").scores(
                test.X[rows], np.full(len(rows), len(known.tasks))
            )
        alone = METHODS["local"].fit(own).scores(test.X, test.task)
        for name, scores in {"updated": after, "overall rule": model.new_site_scores(test.X), "alone": alone}.items():
            yield {"run": f"{size} at the new site, {name}"} | judged(test, scores, "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--draws", type=int, default=8)
    options = parser.parse_args()
    study = read_table(options.table)
    people = study.people_per_task()
    known, new = study.only(np.flatnonzero(people >= 150)), study.only(np.flatnonzero((people >= 80) & (people < 150)))
    print(f"{len(known.tasks)} known sites and {len(new.tasks)} new ones")
    for experiment in (joining, updating):
        with one_blas_thread():
            rows = pd.DataFrame(row for seed in range(100, 100 + options.draws) for row in experiment(known, new, seed))
        print(
            markdown(rows.groupby("run", sort=False).mean().map("{:.4f}".format).replace("nan", "")),
            end="\n\n",
            flush=True,
        )
