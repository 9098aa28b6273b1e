"""What to know of a study before fitting it: its counts, constant features and tasks that cannot be scored."""

import numpy as np
import pandas as pd

from fmlada.data.study import Study
from fmlada.intake.errors import counted, listed


def counts(study: Study) -> pd.DataFrame:
    rows = study.task_rows()
    columns = [[len(each) for each in rows], [len(pd.unique(study.subject[each])) for each in rows]]
    headings = ["Rows", "Subjects"]
    if study.classes:
        columns += study.class_counts().T.tolist()
        headings += [f"{name} ({sign})" for name, sign in zip(study.classes, "−+", strict=True)]
    return pd.DataFrame(dict(zip(headings, columns, strict=True)), index=pd.Index(study.tasks, name="Task"))


def constant_features(study: Study) -> list[str]:
    """Lines for the log."""
    blocks = (study.X[rows] for rows in study.task_rows())
    lows, highs = np.array([(np.fmin.reduce(block), np.fmax.reduce(block)) for block in blocks]).swapaxes(0, 1)
    everywhere = ~(np.fmin.reduce(lows) < np.fmax.reduce(highs))
    places = {"every task": everywhere}
    places |= {
        f"“{task}”": ~(low < high) & ~everywhere for task, low, high in zip(study.tasks, lows, highs, strict=True)
    }
    return [
        f"Constant or empty in {place}: {listed(study.features[at] for at in np.flatnonzero(flat))}."
        for place, flat in places.items()
        if flat.any()
    ]


def weak_tasks(study: Study) -> list[str]:
    """Warnings."""
    flat = [task for task, rows in zip(study.tasks, study.task_rows(), strict=True) if np.ptp(study.y[rows]) == 0]
    return [f"The outcome never varies in {listed(flat)}, so scores such as AUC are undefined there."] if flat else []


def shared_ids(study: Study) -> list[str]:
    """A warning. Keeping such rows together is safe, but would miscount people if each site starts again from 1."""
    if study.stages or study.subject.max() + 1 == len(study.y):
        return []
    tasks_of_each = np.bincount(pd.unique(study.subject * len(study.tasks) + study.task) // len(study.tasks))
    shared = int(np.count_nonzero(tasks_of_each > 1))
    fix = "If each site numbers its own people, choose no subject, or put the site into the id."
    return [f"Took {counted(shared, 'id')} found in several tasks as the same people. {fix}"] if shared else []
