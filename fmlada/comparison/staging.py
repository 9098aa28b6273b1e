"""A new patient's stage. It is unknown, so every task scores them: using only their own would leak the answer."""

import numpy as np

from fmlada.arrays import Floats, Ints
from fmlada.comparison.nested import HeldOut
from fmlada.data.study import Study


def likeliest_stage(log_odds: Floats, has_controls: bool) -> Ints:
    """From (rows, tasks). Against shared controls, these are one multinomial model in which the controls score 0."""
    return np.column_stack([log_odds, np.full(len(log_odds), 0.0 if has_controls else -np.inf)]).argmax(axis=1)


def confusion(study: Study, held_out: HeldOut, threshold: str) -> Ints:
    """Records by true stage (down) and predicted stage (across), in the order of `study.stages.names`."""
    assert study.stages
    assert held_out.by_every_task is not None
    names, once = study.stages.names, study.stages.first_rows()
    predicted = likeliest_stage(
        (held_out.by_every_task - held_out.cuts(threshold))[once], len(names) > len(study.tasks)
    )
    return np.bincount(study.stages.of_row[once] * len(names) + predicted, minlength=len(names) ** 2).reshape(
        len(names), -1
    )
