"""The control for any result: the same study with labels that tell nothing."""

from dataclasses import replace

import numpy as np

from fmlada.data.study import Study


def shuffled(study: Study, seed: int = 0) -> Study:
    """Within each task, every subject takes the labels of another. A person's rows stay as alike as they were."""
    rng, y = np.random.default_rng(seed), study.y.copy()
    for rows in study.task_rows():
        rows = rows[np.argsort(study.subject[rows], kind="stable")]
        _, firsts, person, counts = np.unique(
            study.subject[rows], return_index=True, return_inverse=True, return_counts=True
        )
        donor = rng.permutation(len(firsts))[person]
        visit = np.arange(len(rows)) - firsts[person]
        y[rows] = study.y[rows[firsts[donor] + visit % counts[donor]]]
    return replace(study, y=y, stages=None, truth=None)
