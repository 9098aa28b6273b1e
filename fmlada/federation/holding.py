"""A site's rows as the protocol may use them: after the site's rules, with its folds fixed."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from fmlada.arrays import Floats, Ints
from fmlada.data.study import Study


@dataclass(frozen=True, eq=False)
class Holding:
    X: Floats  # Only the features that count as measured here.
    y: Floats
    subject: Ints
    fold: Ints  # All -1 if folds would be too small: then no row is ever left out.
    columns: list[list[Any]]  # For each feature, its column, and its category or None.
    missing: dict[str, list[str]]  # The codes that were read as missing.
    continuous: bool

    @property
    def scored(self) -> bool:
        return bool(self.fold.max() >= 0)

    @property
    def study(self) -> Study:
        classes = None if self.continuous else ("-1", "+1")
        return Study(self.X, self.y, np.zeros_like(self.subject), self.subject, (), ("",), classes)

    @property
    def fingerprint(self) -> str:
        """It changes with any row or fold."""
        arrays = (np.nan_to_num(each, nan=np.inf).tobytes() for each in (self.X, self.y, self.subject, self.fold))
        return hashlib.sha256(b"".join([*arrays, json.dumps(self.columns).encode()])).hexdigest()
