"""From a study to a model. `prepare` reads the rows once; `fit` can then be repeated at any setting."""

from dataclasses import dataclass

import numpy as np

from fmlada.alignment import Alignment, centred, learn_alignment
from fmlada.arrays import Floats
from fmlada.data.study import Study
from fmlada.maths.penalty import Penalty
from fmlada.maths.problem import Problem, lam_max, make_problem
from fmlada.model import Model
from fmlada.settings import Settings
from fmlada.solvers import solve
from fmlada.solvers.job import Job
from fmlada.solvers.solution import Solution


@dataclass(frozen=True, eq=False)
class Prepared:
    """A study aligned, and centred within each task, which takes care of the intercepts."""

    alignment: Alignment
    Xs: list[Floats]  # Aligned and centred.
    ys: list[Floats]  # As in the study, not centred.
    problem: Problem
    feature_means: Floats  # (features, tasks)
    label_means: Floats

    def model(self, G: Floats) -> Model:
        return Model(self.alignment, G, self.label_means - np.sum(self.feature_means * G, axis=0))


def prepare(study: Study, align: str) -> Prepared:
    alignment = learn_alignment(study, align)
    task_rows = study.task_rows()
    Xs, feature_means = zip(
        *(centred(alignment.apply(study.X[rows], m)) for m, rows in enumerate(task_rows)), strict=True
    )
    ys = [study.y[rows] for rows in task_rows]
    label_means = np.array([np.mean(y if len(y) else study.y) for y in ys])
    problem = make_problem(Xs, [y - mean for y, mean in zip(ys, label_means, strict=True)])
    return Prepared(alignment, list(Xs), ys, problem, np.transpose(feature_means), label_means)


def lam_of(prepared: Prepared, settings: Settings) -> float:
    return settings.lam_ratio * lam_max(prepared.problem, settings.p, settings.sharing)


def fit(prepared: Prepared, settings: Settings, trace: bool = False) -> Solution:
    """With `trace`, start from a dense fit and keep G at every iteration. The answer is the same."""
    penalty = Penalty(settings.p, lam_of(prepared, settings), settings.sharing)
    return solve(Job(prepared.problem, penalty, settings.rotation, settings.max_iter, trace), settings.solver)
