"""Make one task of each stage of a disease."""

from collections.abc import Sequence

import numpy as np

from fmlada.arrays import Floats, Ints
from fmlada.data.study import Stages, Study


def study_of_stages(
    X: Floats,
    stage: Sequence[str],
    *,
    features: Sequence[str],
    control: str | None = None,
    subject: Ints | None = None,
) -> Study:
    """A study whose tasks set each stage against `control`, or against all the rest if that is None.

    `X` (records, features), `stage` and `subject` have one entry per record. Without `subject`, each record
    is a different person. Tasks come in the order in which their stages first appear.
    """
    subject = np.arange(len(X)) if subject is None else subject
    if not len(X) == len(stage) == len(subject):
        raise ValueError(f"stage and subject need one entry for each of the {len(X)} rows of X.")
    found = tuple(dict.fromkeys(stage))
    if len(found) < 2:
        raise ValueError(f"stage needs at least two different values, but has {len(found)}.")
    if control is not None and control not in found:
        raise ValueError(f"control must be one of the stages {found}, not {control!r}.")

    tasks = tuple(name for name in found if name != control)
    names = tasks if control is None else (*tasks, control)
    number = {name: index for index, name in enumerate(names)}
    stage_of_record = np.array([number[name] for name in stage])

    in_every_task = np.full(len(X), True) if control is None else stage_of_record == number[control]
    members = [np.flatnonzero(in_every_task | (stage_of_record == task)) for task in range(len(tasks))]
    record = np.concatenate(members)
    task_of_row = np.repeat(np.arange(len(tasks)), [len(records) for records in members])
    stage_of_row = stage_of_record[record]
    return Study(
        X=X[record],
        y=np.where(stage_of_row == task_of_row, 1.0, -1.0),
        task=task_of_row,
        subject=subject[record],
        features=tuple(features),
        tasks=tasks,
        classes=("The rest", "This diagnosis") if control is None else (control, "This stage"),
        stages=Stages(names, stage_of_row, record),
    )
