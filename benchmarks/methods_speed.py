"""The processor time of each method's tuned fit, relative to FMLADA's, on simulated studies of three shapes.

An evaluation takes ten tuned fits and one bootstrap for each method.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from fmlada._utils.parallel import one_blas_thread
from fmlada.baselines import METHODS, OURS, methods_for
from fmlada.comparison.summary import bootstrap
from fmlada.data.simulations import simulate
from fmlada.data.study import Study
from fmlada.model_selection.folds import assign_folds
from fmlada.model_selection.nested import OUTER_FOLDS, HeldOut

SHAPES = [(2000, 30, 5), (40, 1000, 4), (50, 10, 50)]  # Rows a task, features, tasks.


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def times(study: Study) -> pd.Series:
    held_out = HeldOut(assign_folds(study, OUTER_FOLDS), study.X[:, 0], np.zeros((OUTER_FOLDS, len(study.tasks))), None)
    jobs: dict[str, Callable[[], object]] = {
        METHODS[key].name: partial(METHODS[key].fit, study) for key in methods_for(study)
    }
    jobs["Bootstrap"] = partial(bootstrap, study, held_out, "balanced")
    return pd.Series({name: seconds(work) for name, work in jobs.items()})


def main() -> None:
    times(simulate(tasks=2, rows=20, features=4))  # It may have to compile.
    table = pd.DataFrame(
        {
            f"{rows * tasks:,} x {features:,} x {tasks}": times(simulate(tasks=tasks, rows=rows, features=features))
            for rows, features, tasks in SHAPES
        }
    )
    ours = table.T[METHODS[OURS].name]
    table /= ours
    table.loc["FMLADA, seconds"] = ours
    print("Rows x features x tasks:", table.round(2).to_string(), sep="\n")


if __name__ == "__main__":
    with one_blas_thread():
        main()
