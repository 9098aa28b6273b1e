"""What each alignment does to rows that it has not seen."""

from dataclasses import dataclass, replace

import numpy as np

from fmlada.alignment import ALIGNMENTS, learn_alignment
from fmlada.arrays import Bools, Floats, Ints
from fmlada.data.study import Study
from fmlada.evaluation.projection import Differences, Projection, rows_to_draw, task_differences

_MOST_CORAL_WORK = 4 * 400**3  # Tasks x features^3, as CORAL's time grows. The page learns it seven times.
_DEALS = 5


@dataclass(frozen=True, eq=False)
class AlignedRows:
    rows: Ints  # A sample of the held-out rows, small enough to draw.
    aligned: dict[str, Floats]  # Those rows under each alignment, with NaN where a value is missing.
    differences: dict[str, Differences]  # Of all held-out rows.
    by_chance: Differences  # The same for rows dealt to tasks at random: what sampling alone leaves.
    features: Ints  # In order of how far the tasks' means differ; last, those with no distribution to speak of.


def alignments_for(study: Study) -> list[str]:
    quick = len(study.tasks) * len(study.features) ** 3 <= _MOST_CORAL_WORK
    return [align for align in ALIGNMENTS if align != "coral" or quick]


def held_out_rows(study: Study, held_out: Bools) -> AlignedRows:
    known, new = study.take(~held_out), study.take(held_out)
    aligned = {align: learn_alignment(known, align).apply_by_task(new.X, new.task) for align in alignments_for(study)}
    rng = np.random.default_rng(0)
    dealt = [task_differences(aligned["scale"], rng.permutation(new.task)) for _ in range(_DEALS)]
    means = [aligned["none"][rows].mean(axis=0) for rows in new.task_rows() if len(rows)]
    two_valued = (np.diff(np.sort(study.X, axis=0), axis=0) > 0).sum(axis=0) < 2
    drawn = rows_to_draw(new, rng)
    return AlignedRows(
        np.flatnonzero(held_out)[drawn],
        {align: np.where(np.isnan(new.X[drawn]), np.nan, X[drawn]) for align, X in aligned.items()},
        {align: task_differences(X, new.task) for align, X in aligned.items()},
        Differences(*np.mean(dealt, axis=0)),
        np.lexsort((-np.std(means, axis=0), two_valued)),
    )


def only(projection: Projection, rows: Ints) -> Projection:
    """The projection with just these rows to draw, and all of them drawn alike."""
    return replace(projection, shown=rows, held_out=np.zeros_like(projection.held_out))
