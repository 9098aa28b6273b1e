"""What to know of a study before fitting it: its counts, constant features and tasks that cannot be scored."""

from itertools import compress

import numpy as np
import pandas as pd

from fmlada.data.study import Study
from fmlada.intake.errors import listed


def counts(study: Study) -> pd.DataFrame:
    rows = study.task_rows()
    columns = [[len(each) for each in rows], [len(pd.unique(study.subject[each])) for each in rows]]
    headings = ["Rows", "Subjects"]
    if study.classes:
        columns += study.class_counts().T.tolist()
        headings += [f"{name} ({sign})" for name, sign in zip(study.classes, "−+", strict=True)]
    return pd.DataFrame(dict(zip(headings, columns, strict=True)), index=pd.Index(study.tasks, name="Task"))


def constant_features(study: Study) -> list[str]:
    """At most two lines for the log, however many tasks there are."""
    blocks = (study.X[rows] for rows in study.task_rows())
    lows, highs = np.array([(np.fmin.reduce(block), np.fmax.reduce(block)) for block in blocks]).swapaxes(0, 1)
    everywhere = ~(np.fmin.reduce(lows) < np.fmax.reduce(highs))
    local = ~(lows < highs) & ~everywhere
    tasks = list(compress(study.tasks, local.any(axis=1)))
    some = listed(tasks) if len(tasks) == 1 else f"one or more of {listed(tasks, most=3)}"
    return [
        f"Constant or empty in {place}: {listed(compress(study.features, flat))}."
        for place, flat in (("every task", everywhere), (some, local.any(axis=0)))
        if flat.any()
    ]


def weak_tasks(study: Study) -> list[str]:
    """Warnings."""
    flat = [task for task, rows in zip(study.tasks, study.task_rows(), strict=True) if np.ptp(study.y[rows]) == 0]
    return [f"The outcome never varies in {listed(flat)}, so scores such as AUC are undefined there."] if flat else []
