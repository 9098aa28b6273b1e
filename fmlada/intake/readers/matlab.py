"""MATLAB files as the MALSAR package lays them out: a cell array of matrices and one of outcomes, a cell a task."""

import math
import pickle
import struct
import subprocess
import sys
import zlib
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import scipy.sparse

from fmlada._utils.typing import Floats
from fmlada.intake import limits
from fmlada.intake.errors import IntakeError
from fmlada.intake.readers.dialect import Dialect
from fmlada.intake.readers.sheet import Sheets, sheets_of_columns

_LAYOUT = "Save two cell arrays, X and Y, with a rows × features matrix and a vector of outcomes for each task."


_LOAD = """
import io, pickle, sys, scipy.io
pickle.dump(scipy.io.loadmat(io.BytesIO(sys.stdin.buffer.read())), sys.stdout.buffer)
"""


def _cell_arrays(data: bytes) -> dict[str, list[Any]]:
    """SciPy can crash the interpreter on a damaged file, so it reads in a process of its own."""
    loaded = subprocess.run([sys.executable, "-P", "-c", _LOAD], input=data, capture_output=True, check=True)
    variables = pickle.loads(loaded.stdout)  # What our own process wrote, not the user's bytes.
    return {key: list(value.flat) for key, value in variables.items() if getattr(value, "dtype", None) == np.object_}


def _unpacked_size(data: bytes) -> int:
    """Each variable starts with its type and length. A compressed one, of type 15, holds another such tag."""
    tag = struct.Struct("<II" if data[126:128] == b"IM" else ">II")
    at, total = 128, 0
    while at + tag.size <= len(data):
        kind, length = tag.unpack_from(data, at)
        start = data[at + tag.size : at + tag.size + 4096]
        total += tag.unpack(zlib.decompressobj().decompress(start, tag.size))[1] if kind == 15 else length
        at += tag.size + length
    return total


def _as_floats(cell: Any) -> Floats:
    # Small integer types would overflow in X'X.
    return np.asarray(cell.toarray() if scipy.sparse.issparse(cell) else cell, dtype=float)


def read_matlab(name: str, file: BinaryIO, _dialect: Dialect) -> Sheets:
    data = file.read()
    if data.startswith(b"MATLAB 7.3"):
        raise IntakeError(f"“{name}” is a MATLAB v7.3 file. Save it again with save('data.mat', 'X', 'Y', '-v7').")
    if data[126:128] not in (b"IM", b"MI"):  # The mark that ends a MAT-file's header.
        raise IntakeError(f"“{name}” is not a MATLAB file with cell arrays. {_LAYOUT}")
    limits.UNPACKED.check(_unpacked_size(data) / limits.MEGABYTE, f"“{name}”")
    arrays = _cell_arrays(data)
    pair = [arrays["X"], arrays["Y"]] if {"X", "Y"} <= set(arrays) else list(arrays.values())
    if len(pair) != 2:
        raise IntakeError(f"“{name}” does not hold a cell array of features and one of outcomes. {_LAYOUT}")
    Xs, ys = sorted(pair, key=lambda cells: -sum(math.prod(cell.shape) for cell in cells))
    sizes = [math.prod(y.shape) for y in ys]
    if [X.shape[0] for X in Xs] != sizes or len({X.shape[1:] for X in Xs}) != 1:
        raise IntakeError(f"The cells of “{name}” do not agree in size. {_LAYOUT}")
    limits.check_shape(sum(sizes), Xs[0].shape[1], f"“{name}”")
    X = np.vstack([_as_floats(cell) for cell in Xs])
    y = np.concatenate([_as_floats(cell).ravel() for cell in ys])
    task = np.repeat(np.arange(1, len(sizes) + 1), sizes)
    header = ["task", "outcome", *(f"x{number}" for number in range(1, X.shape[1] + 1))]
    yield from sheets_of_columns(name, header, [pa.array(column) for column in (task, y, *X.T)])
