"""Estimators that choose their own settings."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from fmlada.arrays import Floats
from fmlada.comparison.staging import likeliest_stage
from fmlada.data.study import Study
from fmlada.estimators.base import Classifier, MultiTask, Regressor
from fmlada.evaluation.crossval import FOLDS, one_blas_thread
from fmlada.model import Model
from fmlada.settings import Settings, check_choice
from fmlada.tuning.choice import SELECTIONS
from fmlada.tuning.grid import Grid
from fmlada.tuning.tuner import tune


class _Tuned(MultiTask):
    def __init__(
        self,
        select: str = "average",
        p: float | None = None,
        lam_ratio: float | None = None,
        sharing: float | None = None,
        align: str = Settings.align,
        loss: str = Settings.loss,
        folds: int = FOLDS,
    ) -> None:
        self.select = select
        self.p = p
        self.lam_ratio = lam_ratio
        self.sharing = sharing
        self.align = align
        self.loss = loss
        self.folds = folds

    def _learn(self, study: Study) -> Model:
        check_choice("select", self.select, SELECTIONS)
        grid = Grid(align=self.align, loss=self.loss, folds=self.folds).fixing(self.p, self.lam_ratio, self.sharing)
        with one_blas_thread():
            tuning = tune(study, grid)
        chosen = grid.settings[tuning.cell(self.select)]
        self.p_, self.lam_ratio_, self.sharing_ = chosen.p, chosen.lam_ratio, chosen.sharing
        self.remarks_ = tuning.remarks(self.select)
        self.cv_results_ = pd.DataFrame(
            {name: [getattr(cell, name) for cell in grid.settings] for name in ("p", "lam_ratio", "sharing")}
            | {name: getattr(tuning, name) for name in ("score", "error", "kept", "converged")}
        )
        return tuning.model(study, self.select)


class FMLADACV(Classifier, _Tuned):
    """`FMLADA` with p, lam and sharing chosen by cross-validation that keeps subjects together.

    Parameters
    ----------
    select : "average", "best" or "sparsest"
        "average" predicts best: it blends the near-best cells with a dense fit, so it has no zero weights.
        "best" is the one best cell, and "sparsest" the one with the fewest features within a standard error of it.
    p, lam_ratio, sharing : float or None
        Fix a setting instead of tuning it. The average then has no dense part.
    align, loss : as for `FMLADA`
    folds : int from 2 to 100

    Attributes
    ----------
    coef_ : array of shape (tasks, features), in log-odds per unit of aligned feature
    p_, lam_ratio_, sharing_ : the chosen cell; for "average", the best one
    cv_results_ : DataFrame with a row per cell. Its scores chose the model, so they flatter it: use `compare`.
    remarks_ : list of sentences, if the choice is empty, on the grid's edge, or not converged
    intercept_, tasks_, classes_ : as for `FMLADA`
    """

    __metadata_request__predict_proba: ClassVar = {"task": True}

    def predict_proba(self, X: ArrayLike, task: ArrayLike | None = None) -> Floats:
        """Calibrated, for each task, on held-out scores."""
        return expit(np.outer(self._scores(X, task), [-1, 1]))

    def predict_stage(self, X: ArrayLike, control: str | None = None) -> NDArray[Any]:
        """Where tasks are stages: the likeliest of them, or `control` if each was fitted against shared controls."""
        rows = self._rows(X)
        stage = likeliest_stage(self.model_.scores_by_every_task(rows), control is not None)
        return np.array([*self.tasks_.tolist(), control], dtype=object)[stage]


class FMLADARegressorCV(Regressor, _Tuned):
    """`FMLADACV` for a continuous outcome, tuned by mean within-task R^2."""
