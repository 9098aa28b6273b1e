"""What the estimators share: reading their input, predicting, scoring and saving."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_regressor
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, check_X_y, column_or_1d, validate_data

from fmlada._utils.files import Place
from fmlada._utils.text import counted, listed
from fmlada._utils.typing import Bools, Floats, Ints
from fmlada.data.study import About, Study
from fmlada.estimators import display
from fmlada.estimators.inputs import (
    ROW_CHECKS,
    column_or_argument,
    encode,
    features_of,
    given,
    has_text,
    learn_inputs,
    numbered,
    warn,
)
from fmlada.estimators.searching import NEEDS_TASK, NOTHING_TO_SCORE, check_held_out, remember_subjects
from fmlada.intake.encoding import Encoding, Input
from fmlada.intake.tables.column import Column
from fmlada.metrics.scores import mean_of_defined
from fmlada.model import Model
from fmlada.model.plausibility import outside_range

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class MultiTask(BaseEstimator):
    # With metadata routing on, pipelines and searches pass these without being told to.
    __metadata_request__fit: ClassVar = {"task": True, "subject": True}
    __metadata_request__predict: ClassVar = {"task": True}
    __metadata_request__score: ClassVar = {"task": True, "subject": True}

    task_column: str | None
    subject_column: str | None
    keep_extremes: bool

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _learn(self, study: Study) -> Model:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike, task: ArrayLike | None = None, subject: ArrayLike | None = None) -> Self:
        """`task` names each row's site or stage, and `subject` its person, unless they are columns of X."""
        features, numeric = (
            features_of(X, self.task_column, self.subject_column),
            {"y_numeric": is_regressor(self), **ROW_CHECKS},
        )
        task = column_or_argument(X, "task", self.task_column, task)
        subject = column_or_argument(X, "subject", self.subject_column, subject)
        self._by_name = features is not X or has_text(features)
        if self._by_name:
            validate_data(self, X, y, skip_check_array=True)
            encoding = Encoding(learn_inputs(features), (), None)
            rows, outcome = check_X_y(encode(features, encoding), y, **numeric)
        else:
            rows, outcome = validate_data(self, X, y, **numeric)
            names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(rows.shape[1])])
            encoding = Encoding(tuple(map(Input, names)), (), None)
        study, tasks, classes = given(
            rows, outcome, task, subject, encoding.features, is_regressor(self),
            outcome_name=getattr(y, "name", None), keep_extremes=self.keep_extremes,
        )  # fmt: skip
        task_column = None if task is None else str(self.task_column or getattr(task, "name", None) or "task")
        encoding = Encoding(encoding.inputs, study.tasks, task_column, study.outcome.name, self.subject_column)
        about = About("Your study", display.description(study), "Python", simulated=False)
        model = self._learn(replace(study, encoding=encoding, about=about))
        self._adopt(replace(model, labels=None if classes is None else tuple(classes.tolist())), tasks, classes)
        remember_subjects(self, subject)
        return self

    def _adopt(self, model: Model, tasks: NDArray[Any], classes: NDArray[Any] | None) -> None:
        self.model_, self.tasks_, self.features_ = model, tasks, np.array(model.features, dtype=object)
        self.coef_, self.intercept_ = model.G.T, model.intercept
        if classes is not None:
            self.classes_ = classes

    def _task_numbers(self, X: Any, task: ArrayLike | None, rows: int) -> Ints:
        known, column = self.tasks_.tolist(), self.model_.encoding.task_column
        task = column_or_argument(X, "task", self.task_column, task)
        if task is None and len(known) > 1:
            raise ValueError(f"This model has a rule for each of the tasks {known}. {NEEDS_TASK}")
        if task is None or (column is None and len(known) == 1):
            return np.zeros(rows, dtype=np.int64)
        numbers, names = numbered("task", task, rows)
        places = pd.Index(self.tasks_).get_indexer(pd.Index(names))
        for at in np.flatnonzero(places < 0):  # A model file holds its tasks' names as text.
            places[at] = Column.filled(str(names[at]), 1).ids.index_in(self.model_.tasks)[0]
        if (places < 0).any():
            raise ValueError(
                f"Unknown task {names[places < 0].tolist()[0]!r}. The model was fitted on {known}, and has no rule "
                "for any other. Keep some rows of every task for training."
            )
        return places[numbers]

    def _encoded(self, X: Any) -> Floats:
        check_is_fitted(self, "model_")
        if not self._by_name:
            return validate_data(self, X, reset=False, **ROW_CHECKS)
        if not isinstance(X, pd.DataFrame):
            columns = [each.column for each in self.model_.encoding.inputs]
            if np.shape(X)[1:] != (len(columns),):
                raise ValueError(f"X must be a DataFrame, or an array with the columns {listed(columns)}.")
            X = pd.DataFrame(X, columns=columns)
        return encode(X, self.model_.encoding, self.model_)

    def _plausible(self, rows: Floats, task: Ints | None) -> Floats:
        """Where `fmlada predict` gives no score, scikit-learn needs one. So the value that it doubts is not used."""
        if self.keep_extremes or not (outside := outside_range(self.model_, rows, task)).any():
            return rows
        row, at = np.argwhere(outside)[0]
        warn(
            f"Read {counted(int(outside.sum()), 'value')} as missing for lying far outside the training range, first "
            f"“{self.features_[at]}” in row {row}, counted from 0. predict_table(X) names every such row."
        )
        return np.where(outside, np.nan, rows)

    def _scores(self, X: ArrayLike, task: ArrayLike | None) -> tuple[Floats, Ints]:
        """The rows' scores and tasks."""
        rows = self._encoded(X)
        number = self._task_numbers(X, task, len(rows))
        return self.model_.scores(self._plausible(rows, number), number), number

    def _scored_tasks(self, X: Any, task: ArrayLike | None, subject: ArrayLike | None, sample_weight: object) -> Any:
        """Check that these rows may be scored. Return their tasks, if those were given."""
        # With routing on, Pipeline.score always sends sample_weight, and fails if its last step does not take it.
        if sample_weight is not None:
            raise ValueError("sample_weight is not supported: every row of a task counts the same.")
        check_held_out(self, column_or_argument(X, "subject", self.subject_column, subject))
        return column_or_argument(X, "task", self.task_column, task)

    def _mean_within_tasks(self, scores: Floats, y: Floats, task: ArrayLike) -> float:
        numbers, names = numbered("task", task, len(scores))
        rows = Study(np.empty((len(y), 0)), y, numbers, np.arange(len(y)), (), tuple(names), self.model_.outcome)
        mean = float(mean_of_defined(rows.score_per_task(scores)))
        if np.isnan(mean):
            raise ValueError(NOTHING_TO_SCORE)
        return mean

    def predict_table(self, X: Any, **options: Any) -> pd.DataFrame:
        """The table that `fmlada predict` writes, for a DataFrame or files. `options` are those of `export.predict`."""
        check_is_fitted(self, "model_")
        return self.model_.predict(X, **options).scores

    def save(self, path: Place) -> None:
        """Write the model file that `fmlada predict` and `load_model` read."""
        check_is_fitted(self, "model_")
        self.model_.save(path)

    def summary(self) -> str:
        """What the model predicts, how it was fitted, and the weights of the features that it keeps."""
        check_is_fitted(self, "model_")
        return display.as_text(self.model_)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str | None]:
        if not hasattr(self, "model_"):
            return {"text/plain": repr(self)}
        return {"text/plain": f"{self!r}\n{self.summary()}", "text/html": self._repr_html_()}

    def _repr_html_(self) -> str | None:
        return display.as_html(repr(self), self.model_) if hasattr(self, "model_") else None

    def plot_weights(self) -> "Figure":
        """The heatmap of features by tasks."""
        check_is_fitted(self, "model_")
        return display.weights(self.model_)


class Classifier(ClassifierMixin, MultiTask):
    __metadata_request__decision_function: ClassVar = {"task": True}

    threshold: str

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def decision_function(self, X: ArrayLike, task: ArrayLike | None = None) -> Floats:
        """A score for each row; above 0, `classes_[1]` is the likelier class."""
        return self._scores(X, task)[0]

    def _is_positive(self, X: ArrayLike, task: ArrayLike | None) -> Bools:
        scores, number = self._scores(X, task)
        return scores > self.model_.cuts(self.threshold)[number]

    def predict(self, X: ArrayLike, task: ArrayLike | None = None) -> NDArray[Any]:
        """The likelier class, as scikit-learn requires. With `threshold="balanced"`, that of `fmlada predict`."""
        positive = self._is_positive(X, task)
        return self.classes_[positive.astype(int)]

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        task: ArrayLike | None = None,
        subject: ArrayLike | None = None,
        sample_weight: None = None,
    ) -> float:
        """The mean within-task AUC, over the tasks that have both classes; without tasks, the accuracy."""
        task = self._scored_tasks(X, task, subject, sample_weight)
        scores = self._is_positive(X, task) if task is None else self.decision_function(X, task)
        label = pd.Index(self.classes_).get_indexer(pd.Index(column_or_1d(y)))
        if len(label) != len(scores) or (label < 0).any():
            raise ValueError(f"y must hold one of {self.classes_.tolist()} for each of the {len(scores)} rows.")
        if task is None:
            return float(accuracy_score(label, scores))
        return self._mean_within_tasks(np.asarray(scores, dtype=float), 2.0 * label - 1, task)


class Regressor(RegressorMixin, MultiTask):
    def predict(self, X: ArrayLike, task: ArrayLike | None = None) -> Floats:
        return self._scores(X, task)[0]

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        task: ArrayLike | None = None,
        subject: ArrayLike | None = None,
        sample_weight: None = None,
    ) -> float:
        """The mean within-task R^2; without tasks, the plain R^2."""
        task = self._scored_tasks(X, task, subject, sample_weight)
        predicted, values = self.predict(X, task), column_or_1d(y, dtype=float)
        check_consistent_length(predicted, values)
        return float(r2_score(values, predicted)) if task is None else self._mean_within_tasks(predicted, values, task)
