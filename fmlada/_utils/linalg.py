"""One factorisation for tall and wide data alike. Its cost grows with the smaller of the two sides."""

import numpy as np

from fmlada._utils.typing import Floats


def compress(X: Floats) -> Floats:
    """X'X if X has at least as many rows as columns, and otherwise X'. So a square result always means X'X."""
    return X.T @ X if len(X) >= X.shape[1] else X.T


def gram_eigen(compressed: Floats) -> tuple[Floats, Floats]:
    """The non-zero eigenvalues of X'X, and their eigenvectors as (features, rank), from `compress(X)`."""
    tall = len(compressed) == compressed.shape[1]
    values, vectors = np.linalg.eigh(compressed if tall else compressed.T @ compressed)
    real = values > 1e-11 * values.max(initial=1e-200)
    values, vectors = values[real], vectors[:, real]
    return values, vectors if tall else compressed @ (vectors / np.sqrt(values))
