"""What the noise costs: sites' own models beside working alone and the central fit, on rows that none has seen.

A table is as for accuracy.py. The score is the mean within-site AUC or R², with sites weighted as in `evaluate`.
"""

import argparse
from pathlib import Path

import numpy as np
from accuracy import read_table, split

from fmlada._utils.parallel import one_blas_thread
from fmlada.baselines.local import Alone
from fmlada.data.samples import SAMPLES, load_sample
from fmlada.data.study import Study
from fmlada.federation.simulation import simulate
from fmlada.model_selection.grid import RECOMMENDED

RUNS = {"ε 4": (4, True), "ε 8": (8, True), "ε 1": (1, True), "no noise": (None, True), "ε 4, ranges paid": (4, False)}


def scores(study: Study, seed: int, runs: list[str]) -> dict[str, float]:
    training, test = split(study, None, seed)
    present = np.unique(training.task)
    training, test = training.only(present), test.only(present)
    fitted = {"alone": Alone().fit(training), "central": RECOMMENDED.fit(training)}
    for name in runs:
        epsilon, agreed = RUNS[name]
        fitted[name] = run = simulate(training, epsilon, seed, agreed_ranges=agreed)
        if name == "ε 4":
            fitted["ε 4, coordinator's"] = run.model
    return {name: float(test.tally(each.scores(test.X, test.task)).mean[0]) for name, each in fitted.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["heart"], help="files, or names of samples")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--runs", type=int, default=len(RUNS), help="only the first so many kinds of run")
    options = parser.parse_args()
    for number, table in enumerate(options.tables):
        study = load_sample(table) if table in SAMPLES else read_table(Path(table))
        with one_blas_thread():
            found = [scores(study, seed, list(RUNS)[: options.runs]) for seed in range(options.repeats)]
        if not number:
            print("| Table | Sites | Rows | Features |", " | ".join(found[0]), "|")
        means = (f"{np.mean([each[name] for each in found]):.3f}" for name in found[0])
        sizes = f"{len(study.tasks)} | {len(study.y):,} | {len(study.features)}"
        print(f"| {Path(table).stem} | {sizes} |", " | ".join(means), "|", flush=True)
