"""MATLAB files as the MALSAR package lays them out: a cell array of matrices and one of outcomes, a cell a task."""

import io
import math
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.io
import scipy.sparse

from fmlada.arrays import Floats
from fmlada.intake import limits
from fmlada.intake.errors import IntakeError
from fmlada.intake.formats import Sheets, sheet_of_columns

_LAYOUT = "Save two cell arrays, X and Y, with a rows × features matrix and a vector of outcomes for each task."


def _as_floats(cell: Any) -> Floats:
    # Small integer types would overflow in X'X.
    return np.asarray(cell.toarray() if scipy.sparse.issparse(cell) else cell, dtype=float)


def read_matlab(name: str, data: bytes) -> Sheets:
    if data.startswith(b"MATLAB 7.3"):
        raise IntakeError(f"“{name}” is a MATLAB v7.3 file. Save it again with save('data.mat', 'X', 'Y', '-v7').")
    shapes = {key: shape for key, shape, kind in scipy.io.whosmat(io.BytesIO(data)) if kind == "cell"}
    keys = ["X", "Y"] if {"X", "Y"} <= set(shapes) else list(shapes)
    if len(keys) != 2:
        raise IntakeError(f"“{name}” does not hold a cell array of features and one of outcomes. {_LAYOUT}")
    limits.TASKS.check(max(math.prod(shapes[key]) for key in keys), f"“{name}”")
    contents = scipy.io.loadmat(io.BytesIO(data), variable_names=keys)
    pair = [list(contents[key].flat) for key in keys]
    Xs, ys = sorted(pair, key=lambda cells: -sum(math.prod(cell.shape) for cell in cells))
    sizes = [math.prod(y.shape) for y in ys]
    if [X.shape[0] for X in Xs] != sizes or len({X.shape[1:] for X in Xs}) != 1:
        raise IntakeError(f"The cells of “{name}” do not agree in size. {_LAYOUT}")
    limits.check_shape(sum(sizes), Xs[0].shape[1], f"“{name}”")
    X = np.vstack([_as_floats(cell) for cell in Xs])
    y = np.concatenate([_as_floats(cell).ravel() for cell in ys])
    task = np.repeat(np.arange(1, len(sizes) + 1), sizes)
    header = ["task", "outcome", *(f"x{number}" for number in range(1, X.shape[1] + 1))]
    yield sheet_of_columns(name, header, [pa.array(column) for column in (task, y, *X.T)])
