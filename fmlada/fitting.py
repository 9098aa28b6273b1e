"""From a study to a model. `prepare` reads the rows once; `fit` can then be repeated at any setting."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fmlada.alignment import Alignment, centred, learn_alignment
from fmlada.arrays import Bools, Floats, Ints
from fmlada.data.study import Study, rows_of_each
from fmlada.maths.logistic import Logistic
from fmlada.maths.penalty import Penalty
from fmlada.maths.problem import Problem, lam_max, make_problem
from fmlada.model import Model
from fmlada.settings import Settings
from fmlada.solvers import solve
from fmlada.solvers.descent import descent_path
from fmlada.solvers.job import Job
from fmlada.solvers.newton import newton_path
from fmlada.solvers.solution import Solution


@dataclass(frozen=True, eq=False)
class Centring:
    """How rows are aligned, and centred within each task, which takes care of the intercepts."""

    alignment: Alignment
    feature_means: Floats  # (features, tasks)
    label_means: Floats
    continuous: bool

    def model(self, G: Floats, at_mean: Floats | None = None) -> Model:
        """`at_mean` is the score of each task's average row; by default, its average label."""
        at_mean = self.label_means if at_mean is None else at_mean
        return Model(self.alignment, G, at_mean - np.sum(self.feature_means * G, axis=0))

    def scores(self, cells: Floats, X: Floats, task: Ints) -> Floats:
        """(cells, rows): raw rows scored by many G at once. For classes, the average training row scores 0."""
        scores = np.empty((len(cells), len(X)))
        for m, rows in enumerate(rows_of_each(task, len(self.label_means))):
            deviations = self.alignment.apply(X[rows], m) - self.feature_means[:, m]
            scores[:, rows] = (
                np.ascontiguousarray(cells[:, :, m]) @ deviations.T + self.continuous * self.label_means[m]
            )
        return scores


@dataclass(frozen=True, eq=False)
class Prepared(Centring):
    Xs: list[Floats]  # Aligned and centred.
    ys: list[Floats]  # As in the study, not centred.
    problem: Problem

    @property
    def logistic(self) -> Logistic:
        if self.continuous:
            raise ValueError("loss='logistic' needs an outcome with two classes.")
        return Logistic(self.Xs, self.ys)

    @cached_property
    def _logistic_at_zero(self) -> Problem:
        return self.logistic.quadratic(self.logistic.log_odds(np.zeros_like(self.feature_means)))

    def loss(self, name: str) -> tuple[Problem, Logistic | None]:
        """The square loss that matches this one at G = 0; and the loss itself, unless it is that."""
        return (self._logistic_at_zero, self.logistic) if name == "logistic" else (self.problem, None)


def prepare(study: Study, align: str) -> Prepared:
    alignment = learn_alignment(study, align)
    task_rows = study.task_rows()
    Xs, means = zip(*(centred(alignment.apply(study.X[rows], m)) for m, rows in enumerate(task_rows)), strict=True)
    ys = [study.y[rows] for rows in task_rows]
    label_means = np.array([np.mean(y if len(y) else study.y) for y in ys])
    problem = make_problem(Xs, [y - mean for y, mean in zip(ys, label_means, strict=True)])
    return Prepared(alignment, np.transpose(means), label_means, study.classes is None, list(Xs), ys, problem)


def lam_of(prepared: Prepared, settings: Settings) -> float:
    return settings.lam_ratio * lam_max(prepared.loss(settings.loss)[0], settings.p, settings.sharing)


def fit(prepared: Prepared, settings: Settings, trace: bool = False) -> Solution:
    """With `trace`, start from a dense fit and keep G at every iteration. The answer is the same."""
    penalty = Penalty(settings.p, lam_of(prepared, settings), settings.sharing)
    problem, logistic = prepared.loss(settings.loss)
    job = Job(problem, penalty, settings.rotation, settings.max_iter, trace, logistic)
    return solve(job, settings.solver)


def model_of(prepared: Prepared, settings: Settings, G: Floats) -> Model:
    return prepared.model(G, prepared.logistic.intercepts(G) if settings.loss == "logistic" else None)


def solve_ratios(
    problem: Problem, p: float, sharing: float, ratios: Floats, logistic: Logistic | None = None
) -> tuple[Floats, Bools]:
    """G at each of the falling `ratios` of lam_max, and whether each converged. `logistic` is as in a `Job`."""
    lams = ratios * lam_max(problem, p, sharing)
    if logistic and lams.any():
        return newton_path(logistic, problem, p, sharing, lams)
    return descent_path(problem, p, sharing, lams)


def fit_path(prepared: Prepared, p: float, sharing: float, ratios: Floats, loss: str) -> tuple[Floats, Bools]:
    """What `fit` gives with `descent` at each of the falling `ratios`."""
    problem, logistic = prepared.loss(loss)
    return solve_ratios(problem, p, sharing, ratios, logistic)
