"""A site's rows in the agreed features, and the sums over each of its row sets."""

from typing import NamedTuple

import numpy as np

from fmlada._utils.typing import Bools, Floats, Ints
from fmlada.alignment import Moments, moments_of
from fmlada.federation.messages import ROW_SETS
from fmlada.federation.site_data import SiteData
from fmlada.solvers.ridge import Spectrum, spectrum_of


class RowSet(NamedTuple):
    """Sums over some rows, centred on their own means, in the file's units. Aligning them takes no rows."""

    moments: Moments
    size: int
    label_mean: float
    yty: float  # y'y
    Xty: Floats  # X'y
    columns: Floats  # X'X, or X' if that is smaller
    spectrum: Spectrum


def _row_set(X: Floats, y: Floats, subject: Ints) -> RowSet:
    # A constant column must come out exactly zero, and not as rounding error.
    varies, moments = np.fmin.reduce(X) < np.fmax.reduce(X), moments_of(X, subject)
    moments = moments._replace(squares=moments.squares * varies)
    X, labels = np.nan_to_num(X - moments.mean) * varies, y - y.mean()
    columns = X.T @ X if len(X) >= X.shape[1] else X.T
    spectrum = spectrum_of(columns, moments.squares)
    return RowSet(moments, len(y), y.mean(), labels @ labels, labels @ X, columns, spectrum)


class View:
    """The site's rows in the agreed features. `picks` holds each one's place in the holding, or -1."""

    def __init__(self, site_data: SiteData, picks: Ints) -> None:
        self.site_data, self.picks = site_data, picks
        self.X = np.column_stack([site_data.X, np.full(len(site_data.y), np.nan)])[:, picks]
        self._sets: dict[tuple[int, ...], RowSet] = {}

    def row_set(self, number: int) -> RowSet:
        site_data = self.site_data
        left_out = ROW_SETS[number] if site_data.scored else ()
        if left_out not in self._sets:
            rows = ~np.isin(site_data.fold, left_out)
            self._sets[left_out] = _row_set(self.X[rows], site_data.y[rows], site_data.subject[rows])
        return self._sets[left_out]

    def scores(self, number: int, rules: Floats, rows: Bools | slice = slice(None)) -> Floats:
        """Rows scored by rules fitted to a row set. For classes, the set's average row scores 0."""
        trained = self.row_set(number)
        deviations = np.nan_to_num(self.X[rows] - trained.moments.mean)
        return rules @ deviations.T + self.site_data.continuous * trained.label_mean
