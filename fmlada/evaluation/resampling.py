"""A bootstrap over subjects, as weights on the rows."""

import warnings
from collections.abc import Iterator

import numpy as np

from fmlada.arrays import Floats
from fmlada.data.study import Study

DRAWS = 1000
_MOST_WEIGHTS = 4_000_000  # Held at once.


def row_weights(study: Study) -> Iterator[Floats]:
    """Blocks of (versions, rows): the study as it is, and then each resample."""
    subject = np.unique(study.subject, return_inverse=True)[1]
    rng, people, block = np.random.default_rng(0), subject.max() + 1, max(_MOST_WEIGHTS // len(subject), 1)
    yield np.ones((1, len(subject)))
    for done in range(0, DRAWS, block):
        counts = [
            np.bincount(rng.integers(people, size=people), minlength=people) for _ in range(min(block, DRAWS - done))
        ]
        yield np.array(counts, dtype=float).take(subject, axis=1)


def interval(draws: Floats) -> Floats:
    """The 95% interval of the resamples in `draws`, which has an entry for each of `row_weights`."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Undefined stays undefined.
        return np.nanpercentile(draws[1:], [2.5, 97.5], axis=0)
