"""What partners are worth to one site: its held-out score as it gets more patients, alone and together."""

from itertools import product
from typing import NamedTuple

import numpy as np

from fmlada._utils.parallel import Tick, no_tick
from fmlada._utils.typing import Bools, Floats, Ints
from fmlada.baselines.local import Alone
from fmlada.comparison.summary import FEWEST_FOR_INTERVAL, resampled_scores
from fmlada.data.study import Study
from fmlada.metrics.scores import mean_of_defined
from fmlada.model_selection.folds import assign_folds
from fmlada.model_selection.grid import RECOMMENDED, TunedFMLADA

SIZES = (10, 20, 40, 80, 160, 320, 640)
_FOLDS, _REPEATS = 5, 4
_MOST_PARTNERS, _MOST_PARTNER_PEOPLE = 20, 500  # More would change little, and take far longer.


class LearningCurve(NamedTuple):
    sizes: Ints  # People. The last is all that a training fold has, up to the largest of SIZES.
    alone: Floats  # (1 + DRAWS, sizes): the mean over random choices of those people, and its bootstrap.
    together: Floats

    def matched_alone(self, size: float) -> float:
        """The people that it takes alone to do as well as `size` with partners; infinity if all are too few."""
        score = np.interp(np.log(size), np.log(self.sizes), self.together[0])
        rising = np.maximum.accumulate(self.alone[0])
        return float(np.exp(np.interp(score, rising, np.log(self.sizes), right=np.inf)))


def sizes_for(study: Study, site: int) -> Ints:
    """Empty if the site is too small for a curve."""
    most = min(int(study.people_per_task()[site]) * (_FOLDS - 1) // _FOLDS, SIZES[-1])
    can_score = study.people_behind[study.outcome.score_key][site] >= FEWEST_FOR_INTERVAL
    return np.array(
        [*(size for size in SIZES if 1.3 * size <= most), most] if can_score and most >= 2 * SIZES[0] else [], dtype=int
    )


def fits_for(study: Study, site: int) -> int:
    return _FOLDS * _REPEATS * len(sizes_for(study, site))


def _first_people(subject: Ints, count: int, rng: np.random.Generator) -> Bools:
    return np.isin(subject, rng.permutation(np.unique(subject))[:count])


def learning_curve(study: Study, site: int, ours: TunedFMLADA = RECOMMENDED, tick: Tick = no_tick) -> LearningCurve:
    """Both approaches train on the same people of the site, and are scored on the same others."""
    if not study.tasks_are_sites or not len(sizes := sizes_for(study, site)):
        raise ValueError(
            "This needs several sites, and at this one at least 25 people, five of them with each outcome."
        )
    partners = [m for m in np.argsort(-study.people_per_task(), kind="stable").tolist() if m != site]
    study, rng = study.only([site, *partners[:_MOST_PARTNERS]]), np.random.default_rng(0)
    own_rows, *partner_rows = study.task_rows()
    lent = np.concatenate(
        [rows[_first_people(study.subject[rows], _MOST_PARTNER_PEOPLE, rng)] for rows in partner_rows]
    )
    own, draws = study.only([0]), []
    for repeat in range(_REPEATS):
        fold, scores = assign_folds(own, _FOLDS, repeat), np.empty((2, len(sizes), len(own.y)))
        for k, (place, size) in product(range(_FOLDS), enumerate(sizes)):
            tick()
            training, test = own_rows[fold != k], own.take(fold == k)
            # The same seed at each size, so that a larger sample holds the smaller ones.
            training = training[_first_people(study.subject[training], size, np.random.default_rng([repeat, k]))]
            alone = Alone(ours).fit(study.take(training).only([0]))
            together = ours.fit(study.take(np.append(training, lent)))
            scores[:, place, fold == k] = [model.scores(test.X, test.task) for model in (alone, together)]
        draws.append([[resampled_scores(own, each, fold)[:, 0] for each in approach] for approach in scores])
    return LearningCurve(sizes, *mean_of_defined(np.transpose(draws, (1, 3, 2, 0))))
