"""The scikit-learn classifier."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from fmlada.arrays import Floats, Ints
from fmlada.data.study import Study
from fmlada.evaluation.metrics import auc_per_task, mean_of_defined
from fmlada.fitting import fit, prepare
from fmlada.settings import Settings

ONLY_TASK = "all"


def _numbered(name: str, values: ArrayLike, rows: int) -> tuple[Ints, NDArray[Any]]:
    """Each row's number, and the sorted distinct values that the numbers stand for."""
    if np.shape(values) != (rows,):
        raise ValueError(f"{name} must have one entry for each of the {rows} rows; got shape {np.shape(values)}.")
    numbers, names = pd.factorize(pd.Series(values).to_numpy(), sort=True)
    if (numbers < 0).any():
        raise ValueError(f"{name} is missing in {np.sum(numbers < 0)} of the {rows} rows.")
    return numbers.astype(np.int64), names


class FMLADA(ClassifierMixin, BaseEstimator):
    """One linear classifier per task, made to agree on which features matter.

    Minimises, for labels of -1 and +1 and an unpenalised intercept per task,

        1/(2N) sum_m ( ||y_m - Q_m X_m g_m||^2 + mu n_m ||Q_m - I||^2 )  +  lam sum_j r(G_j)^p

    Parameters
    ----------
    p : float in (0, 1]
        At 1 the problem is convex. Lower values shrink the kept features less.
    lam_ratio : float in (0, 1]
        lam as a share of the value at which every feature is dropped.
    sharing : float in [0, 1)
        How far the tasks' weights are pulled toward one another. At 0, r is the Euclidean norm.
    rotation : float in [0, 1]
        Freedom of the paper's rotation Q: mu = (1 - rotation) / rotation. At 0, Q = I.
    align : "none", "scale" or "coral"
        How the tasks' features are brought to common units, without looking at labels.
    solver : "descent", "irls" or "admm"
    max_iter : int
        The most iterations of any one stage of the solver.
    trace : bool
        Start from a dense fit and keep G at every iteration, in `coef_path_`. The answer is the same.

    Attributes
    ----------
    coef_ : array of shape (tasks, features)
        G transposed. The weights apply to aligned features, whose spread is about 1.
    intercept_ : array of shape (tasks,)
    tasks_ : array of the task names, sorted
    classes_ : array of the two labels; scores above 0 stand for the second
    objective_ : array with F at the start and after each iteration
    coef_path_ : array of shape (len(objective_), tasks, features), if `trace`
    lam_, n_iter_, converged_
    """

    # With metadata routing on, pipelines and searches pass these without being told to.
    __metadata_request__fit: ClassVar = {"task": True, "subject": True}
    __metadata_request__predict: ClassVar = {"task": True}
    __metadata_request__decision_function: ClassVar = {"task": True}
    __metadata_request__score: ClassVar = {"task": True}

    def __init__(
        self,
        p: float = Settings.p,
        lam_ratio: float = Settings.lam_ratio,
        sharing: float = Settings.sharing,
        rotation: float = Settings.rotation,
        align: str = Settings.align,
        solver: str = Settings.solver,
        max_iter: int = Settings.max_iter,
        trace: bool = False,
    ) -> None:
        self.p = p
        self.lam_ratio = lam_ratio
        self.sharing = sharing
        self.rotation = rotation
        self.align = align
        self.solver = solver
        self.max_iter = max_iter
        self.trace = trace

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, task: ArrayLike | None = None, subject: ArrayLike | None = None) -> Self:
        """`task` names each row's site or stage. `subject` tells which rows are of one person."""
        chosen = self.get_params()
        trace = chosen.pop("trace")
        settings = Settings(**chosen)
        prepared = prepare(self._study_of(X, y, task, subject), settings.align)
        solution = fit(prepared, settings, trace)
        self.model_ = prepared.model(solution.G)
        self.coef_, self.intercept_ = self.model_.G.T, self.model_.intercept
        self.lam_, self.objective_ = solution.lam, solution.objective
        self.n_iter_, self.converged_ = solution.iterations, solution.converged
        if trace:
            self.coef_path_ = np.array([solution.iterate(i).T for i in range(len(self.objective_))])
        if not solution.converged:
            remedy = f"The solver stopped at max_iter={self.max_iter}. Raise it, or raise lam_ratio."
            warnings.warn(remedy, ConvergenceWarning, stacklevel=2)
        return self

    def _study_of(self, X: Any, y: Any, task: ArrayLike | None, subject: ArrayLike | None) -> Study:
        X, y = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan")
        if len(pd.unique(y)) != 2:
            check_classification_targets(y)
        label, self.classes_ = _numbered("y", y, len(X))
        if len(self.classes_) == 1:
            raise ValueError("y holds only one class, so there is nothing to tell apart.")
        if len(self.classes_) > 2:
            raise ValueError(f"Only binary classification is supported. y has {len(self.classes_)} classes.")
        number, self.tasks_ = _numbered("task", np.full(len(X), ONLY_TASK) if task is None else task, len(X))
        person = np.arange(len(X)) if subject is None else _numbered("subject", subject, len(X))[0]
        features = getattr(self, "feature_names_in_", range(X.shape[1]))
        classes = (str(self.classes_[0]), str(self.classes_[1]))
        return Study(
            X,
            2.0 * label - 1,
            number,
            person,
            tuple(map(str, features)),
            tuple(map(str, self.tasks_)),
            classes,
        )

    def _task_numbers(self, task: ArrayLike | None, rows: int) -> Ints:
        known = self.tasks_.tolist()
        if task is None and len(known) > 1:
            raise ValueError(f"This model has a rule for each of the tasks {known}. Pass task= to say which applies.")
        if task is None or known == [ONLY_TASK]:
            return np.zeros(rows, dtype=np.int64)
        numbers, names = _numbered("task", task, rows)
        places = pd.Index(self.tasks_).get_indexer(pd.Index(names))
        if (places < 0).any():
            raise ValueError(f"Unknown task {names[places < 0].tolist()[0]!r}. The model was fitted on {known}.")
        return places[numbers]

    def decision_function(self, X: ArrayLike, task: ArrayLike | None = None) -> Floats:
        """A score for each row; above 0 stands for `classes_[1]`."""
        check_is_fitted(self, "model_")
        rows = validate_data(self, X, reset=False, dtype=float, ensure_all_finite="allow-nan")
        return self.model_.scores(rows, self._task_numbers(task, len(rows)))

    def predict(self, X: ArrayLike, task: ArrayLike | None = None) -> NDArray[Any]:
        positive = self.decision_function(X, task) > 0
        return self.classes_[positive.astype(int)]

    def score(self, X: ArrayLike, y: ArrayLike, task: ArrayLike | None = None) -> float:
        """The mean within-task AUC, over the tasks that have both classes; without `task`, the accuracy."""
        scores = self.decision_function(X, task)
        label = pd.Index(self.classes_).get_indexer(pd.Index(column_or_1d(y)))
        if len(label) != len(scores) or (label < 0).any():
            raise ValueError(f"y must hold one of {self.classes_.tolist()} for each of the {len(scores)} rows.")
        if task is None:
            return float(accuracy_score(label, scores > 0))
        numbers, names = _numbered("task", task, len(scores))
        return mean_of_defined(auc_per_task(scores, 2.0 * label - 1, numbers, len(names)))
