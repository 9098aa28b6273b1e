"""The comparison, from Python."""

from collections.abc import Sequence

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_X_y

from fmlada.comparison.evaluate import evaluate
from fmlada.data.study import Study
from fmlada.estimators.inputs import ROW_CHECKS, given
from fmlada.tuning.procedure import Procedure


def compare(
    X: ArrayLike | Study,
    y: ArrayLike | None = None,
    task: ArrayLike | None = None,
    subject: ArrayLike | None = None,
    *,
    methods: Sequence[str] | None = None,
    threshold: str = "balanced",
    continuous: bool = False,
    select: str = Procedure.select,
    p: float | None = None,
    lam_ratio: float | None = None,
    sharing: float | None = None,
    align: str = Procedure.align,
    loss: str = Procedure.loss,
) -> pd.DataFrame:
    """Evaluate methods by nested 10-fold cross-validation, on the same folds.

    Parameters
    ----------
    X, y, task, subject : as for `FMLADA.fit`; or a whole study as X
    methods : some of fmlada, local, pooled, published, l21, fedavg, m3t, dsml, dgsp, dnsp, mocha, cocoa
        By default, all that can take this study.
    threshold : "balanced" or "likely"
        Call a row positive above its task's training prevalence, or above a probability of one half.
    continuous : whether y is a number to predict, rather than two classes
    select, align, loss, p, lam_ratio, sharing : how the method fmlada is fitted, as for `FMLADACV`
        p, lam_ratio and sharing are one number each, or None to tune. One that was chosen by looking at these
        same rows flatters the result.

    Returns
    -------
    DataFrame with the columns method, task, metric, value, low, high
        The mean over tasks has "" for its task. The metrics are accuracy, sensitivity, specificity, auc and
        majority_rate, or r2 and rmse; and paired differences, named like auc_minus_local and auc_minus_pooled.
        low and high are a 95% bootstrap interval over subjects. Undefined values are NaN.
    """
    if isinstance(X, Study):
        if not (y is None and task is None and subject is None):
            raise ValueError("A study holds its own y, task and subject. Pass either the study or the arrays.")
        study = X
    else:
        rows, outcome = check_X_y(X, y, y_numeric=continuous, **ROW_CHECKS)
        study = given(rows, outcome, task, subject, range(rows.shape[1]), continuous).study
    procedure = Procedure(select=select, align=align, loss=loss, p=p, lam_ratio=lam_ratio, sharing=sharing)
    return evaluate(study, methods, threshold, procedure=procedure)[1]
