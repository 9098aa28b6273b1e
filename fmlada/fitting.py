"""From a study to a model. `prepare` reads the rows once; `fit` can then be repeated at any setting."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fmlada.alignment import Alignment, centre_in_place, learn_alignment
from fmlada.arrays import Bools, Floats, Ints
from fmlada.data.study import Study, rows_of_each
from fmlada.maths.logistic import Logistic
from fmlada.maths.penalty import Penalty
from fmlada.maths.problem import Problem, lam_max, make_problem
from fmlada.model import Model
from fmlada.settings import Settings
from fmlada.solvers import solve
from fmlada.solvers.descent import descent_paths
from fmlada.solvers.job import Job
from fmlada.solvers.newton import newton_paths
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

    def task_scores(self, cells: Floats, X: Floats, m: int, rows: Ints) -> Floats:
        """(cells, rows): raw rows of task m scored by many G. For classes, the average training row scores 0."""
        deviations = self.alignment.apply(X, m, rows)
        deviations -= self.feature_means[:, m]
        scores = np.ascontiguousarray(cells[:, :, m]) @ deviations.T
        scores += self.continuous * self.label_means[m]
        return scores

    def scores(self, cells: Floats, X: Floats, task: Ints) -> Floats:
        """`task_scores` for rows of any task."""
        scores = np.empty((len(cells), len(X)))
        for m, rows in enumerate(rows_of_each(task, len(self.label_means))):
            scores[:, rows] = self.task_scores(cells, X, m, rows)
        return scores


@dataclass(frozen=True, eq=False)
class Prepared(Centring):
    problem: Problem
    ys: list[Floats]  # As in the study, not centred.
    raw: Floats  # The study's X, not a copy.
    task_rows: list[Ints]

    @cached_property
    def Xs(self) -> list[Floats]:
        """Aligned and centred. The square loss does without them, and so without a second copy of the rows."""
        return [X for X, _ in _centred_tasks(self.raw, self.task_rows, self.alignment)]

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


def _centred_tasks(X: Floats, task_rows: list[Ints], alignment: Alignment) -> Iterator[tuple[Floats, Floats]]:
    for m, rows in enumerate(task_rows):
        aligned = alignment.apply(X, m, rows)
        yield aligned, centre_in_place(aligned)


def prepare(study: Study, align: str, training: Bools | None = None) -> Prepared:
    """All the rows, or the `training` ones."""
    alignment, task_rows = learn_alignment(study, align, training), study.task_rows(training)
    ys, means = [study.y[rows] for rows in task_rows], np.empty(alignment.fill.T.shape)
    label_means = np.array([np.mean(y if len(y) else np.concatenate(ys)) for y in ys])

    def tasks() -> Iterator[Floats]:
        for m, (X, mean) in enumerate(_centred_tasks(study.X, task_rows, alignment)):
            means[:, m] = mean
            yield X

    problem = make_problem(tasks(), [y - mean for y, mean in zip(ys, label_means, strict=True)])
    return Prepared(alignment, means, label_means, study.classes is None, problem, ys, study.X, task_rows)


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
    problem: Problem, ps: Sequence[float], sharing: float, ratios: Floats, logistic: Logistic | None = None
) -> tuple[Floats, Bools]:
    """G for each p at each of the falling `ratios` of lam_max, and whether each converged."""
    lams = np.outer([lam_max(problem, p, sharing) for p in ps], ratios)
    if logistic and lams.any():
        return newton_paths(logistic, problem, ps, sharing, lams)
    return descent_paths(problem, ps, sharing, lams)


def fit_path(prepared: Prepared, p: float, sharing: float, ratios: Floats, loss: str) -> tuple[Floats, Bools]:
    """What `fit` gives with `descent` at each of the falling `ratios`."""
    problem, logistic = prepared.loss(loss)
    return solve_ratios(problem, [p], sharing, ratios, logistic)
