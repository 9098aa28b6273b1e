"""What the estimators share: reading their input, predicting and scoring."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_regressor
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from fmlada.arrays import Floats, Ints
from fmlada.data.study import Study
from fmlada.estimators.inputs import ONLY_TASK, ROW_CHECKS, given, numbered
from fmlada.estimators.searching import (
    NEEDS_TASK,
    NOTHING_TO_SCORE,
    check_held_out,
    remember_subjects,
    stopping_searches,
)
from fmlada.evaluation.metrics import mean_of_defined, score_per_task
from fmlada.model import Model


class MultiTask(BaseEstimator):
    # With metadata routing on, pipelines and searches pass these without being told to.
    __metadata_request__fit: ClassVar = {"task": True, "subject": True}
    __metadata_request__predict: ClassVar = {"task": True}
    __metadata_request__score: ClassVar = {"task": True, "subject": True}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _learn(self, study: Study) -> Model:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike, task: ArrayLike | None = None, subject: ArrayLike | None = None) -> Self:
        """`task` names each row's site or stage. `subject` tells which rows are of one person."""
        rows, outcome = validate_data(self, X, y, y_numeric=is_regressor(self), **ROW_CHECKS)
        features = getattr(self, "feature_names_in_", range(rows.shape[1]))
        study, tasks, classes = given(rows, outcome, task, subject, features, is_regressor(self))
        self.model_, self.tasks_ = self._learn(study), tasks
        self.coef_, self.intercept_ = self.model_.G.T, self.model_.intercept
        if classes is not None:
            self.classes_ = classes
        remember_subjects(self, subject)
        return self

    def _task_numbers(self, task: ArrayLike | None, rows: int) -> Ints:
        known = self.tasks_.tolist()
        if task is None and len(known) > 1:
            raise ValueError(f"This model has a rule for each of the tasks {known}. {NEEDS_TASK}")
        if task is None or known == [ONLY_TASK]:
            return np.zeros(rows, dtype=np.int64)
        numbers, names = numbered("task", task, rows)
        places = pd.Index(self.tasks_).get_indexer(pd.Index(names))
        if (places < 0).any():
            raise ValueError(
                f"Unknown task {names[places < 0].tolist()[0]!r}. The model was fitted on {known}, and has no rule "
                "for any other. Keep some rows of every task for training."
            )
        return places[numbers]

    def _rows(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "model_")
        return validate_data(self, X, reset=False, **ROW_CHECKS)

    @stopping_searches()
    def _scores(self, X: ArrayLike, task: ArrayLike | None) -> Floats:
        rows = self._rows(X)
        return self.model_.scores(rows, self._task_numbers(task, len(rows)))

    def _check_scored_rows(self, subject: ArrayLike | None, sample_weight: object) -> None:
        # With routing on, Pipeline.score always sends sample_weight, and fails if its last step does not take it.
        if sample_weight is not None:
            raise ValueError("sample_weight is not supported: every row of a task counts the same.")
        check_held_out(self, subject)

    def _mean_within_tasks(self, scores: Floats, y: Floats, task: ArrayLike) -> float:
        numbers, names = numbered("task", task, len(scores))
        classes = None if is_regressor(self) else ("", "")
        rows = Study(np.empty((len(y), 0)), y, numbers, np.arange(len(y)), (), tuple(names), classes)
        mean = float(mean_of_defined(score_per_task(rows, scores)))
        if np.isnan(mean):
            raise ValueError(NOTHING_TO_SCORE)
        return mean


class Classifier(ClassifierMixin, MultiTask):
    __metadata_request__decision_function: ClassVar = {"task": True}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def decision_function(self, X: ArrayLike, task: ArrayLike | None = None) -> Floats:
        """A score for each row; above 0 stands for `classes_[1]`."""
        return self._scores(X, task)

    def predict(self, X: ArrayLike, task: ArrayLike | None = None) -> NDArray[Any]:
        positive = self._scores(X, task) > 0
        return self.classes_[positive.astype(int)]

    @stopping_searches()
    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        task: ArrayLike | None = None,
        subject: ArrayLike | None = None,
        sample_weight: None = None,
    ) -> float:
        """The mean within-task AUC, over the tasks that have both classes; without `task`, the accuracy."""
        self._check_scored_rows(subject, sample_weight)
        scores = self._scores(X, task)
        label = pd.Index(self.classes_).get_indexer(pd.Index(column_or_1d(y)))
        if len(label) != len(scores) or (label < 0).any():
            raise ValueError(f"y must hold one of {self.classes_.tolist()} for each of the {len(scores)} rows.")
        return (
            float(accuracy_score(label, scores > 0))
            if task is None
            else self._mean_within_tasks(scores, 2.0 * label - 1, task)
        )


class Regressor(RegressorMixin, MultiTask):
    def predict(self, X: ArrayLike, task: ArrayLike | None = None) -> Floats:
        return self._scores(X, task)

    @stopping_searches()
    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        task: ArrayLike | None = None,
        subject: ArrayLike | None = None,
        sample_weight: None = None,
    ) -> float:
        """The mean within-task R^2; without `task`, the plain R^2."""
        self._check_scored_rows(subject, sample_weight)
        predicted, values = self._scores(X, task), column_or_1d(y, dtype=float)
        check_consistent_length(predicted, values)
        return float(r2_score(values, predicted)) if task is None else self._mean_within_tasks(predicted, values, task)
