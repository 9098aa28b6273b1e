"""A site's rows, and the rules that it applies before it answers anything. No message can change it.

A site reports on several row sets, and the difference of two reports describes the folds between them. So the
smallest cell must hold within every fold, and not only in the site as a whole.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from scipy.linalg import null_space
from scipy.sparse.csgraph import connected_components

from fmlada._utils.text import counted, listed
from fmlada._utils.typing import Bools, Floats, Ints
from fmlada.alignment import FEWEST_PEOPLE, moments_of, people_with
from fmlada.data.study import Study
from fmlada.federation.messages import FOLDS
from fmlada.model_selection.folds import assign_folds
from fmlada.outcomes import Binary, Continuous


@dataclass(frozen=True, eq=False)
class SiteData:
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
        outcome = Continuous() if self.continuous else Binary()
        return Study(self.X, self.y, np.zeros_like(self.subject), self.subject, (), ("",), outcome)

    @property
    def fingerprint(self) -> str:
        """It changes with any row or fold."""
        arrays = (np.nan_to_num(each, nan=np.inf).tobytes() for each in (self.X, self.y, self.subject, self.fold))
        return hashlib.sha256(b"".join([*arrays, json.dumps(self.columns).encode()])).hexdigest()


SMALLEST_CELL = 3
# The steps' replies determine each fold's X'X. Unless patients far outnumber features, that gives their rows back.
PEOPLE_PER_FEATURE, PEOPLE_PER_FEATURE_IN_A_FOLD = 5, 2
Feature = tuple[str, str | None]  # A column, and a category of it unless it holds numbers.


def _enough(study: Study) -> bool:
    """Whether each class has a whole cell of people. A continuous outcome needs as many in all."""
    if not study.classes:
        return study.subject_count >= 2 * SMALLEST_CELL
    return bool(study.class_counts().min() >= SMALLEST_CELL)


def _feature_count(X: Floats, features: Sequence[Feature]) -> int:
    """The features that have any value here. A column's only two categories count as one, as they do in the model."""
    columns = Counter(name for name, _ in compress(features, np.count_nonzero(~np.isnan(X), axis=0)))
    return sum(1 if count == 2 else count for count in columns.values())


def _folds(study: Study) -> Ints:
    if study.subject_count < FEWEST_PEOPLE:
        raise ValueError(f"A site needs at least {FEWEST_PEOPLE} patients with an outcome.")
    if not _enough(study):
        raise ValueError(f"A site needs at least {SMALLEST_CELL} patients in each class of the outcome.")
    fold = assign_folds(study, FOLDS)
    return fold if all(_enough(study.take(fold == k)) for k in range(FOLDS)) else np.full_like(fold, -1)


def _folds_for(study: Study, features: int, simulated: bool) -> tuple[Ints, list[str]]:
    """The folds, if there are patients enough for this many features; and what a `simulated` site let pass."""
    fold, has = _folds(study), f"This one has {study.subject_count:,} for {counted(features, 'feature')}."
    if study.subject_count < PEOPLE_PER_FEATURE * features:
        rule = (
            f"A site needs {PEOPLE_PER_FEATURE} patients for each feature, or its replies could give their rows away."
        )
        if not simulated:
            raise ValueError(f"{rule} {has} Prepare the study again with fewer features.")
        return fold, [f"A real site would take no part. {rule} {has}"]
    if fold.max() >= 0 and study.subject_count // FOLDS < PEOPLE_PER_FEATURE_IN_A_FOLD * features:
        if not simulated:
            return np.full_like(fold, -1), []
        return fold, [f"A real site would not be scored, since its folds could give their rows away. {has}"]
    return fold, []


def _groups(study: Study, features: Sequence[Feature]) -> Ints:
    """Features that can be worked out from each other, such as the categories of a column, share a number."""
    column = np.unique([name for name, _ in features], return_inverse=True)[1]
    if len(study.X) <= 2 * len(features):  # With so few rows, every feature is a sum of others.
        return column
    deviations = np.nan_to_num(study.X - moments_of(study.X, study.subject).mean)
    deviations /= np.maximum(np.linalg.norm(deviations, axis=0), 1e-300)
    ties = null_space(deviations.T @ deviations, rcond=1e-12)
    return connected_components((np.abs(ties @ ties.T) > 1e-6) | (column == column[:, None]))[1]


def _few(cells: Bools, subject: Ints) -> Bools:
    """The cells of those columns in which they belong to fewer people than a whole cell."""
    return cells & (people_with(cells, subject) < SMALLEST_CELL)


def _blank_small_cells(X: Floats, subject: Ints, group: Ints) -> None:
    """Within one fold. A sum weighted by a value that one person has would be that person's row."""
    while (known := ~np.isnan(X)).any():
        usual = np.ma.median(np.ma.array(X, mask=~known), axis=0).filled(np.nan)
        rows, features = np.nonzero(_few(known, subject) | _few(known & (usual != X), subject))
        if not len(rows):
            return
        hit = np.zeros((len(X), group.max() + 1), dtype=bool)
        hit[rows, group[features]] = True
        X[hit[:, group]] = np.nan


def _screened(study: Study, fold: Ints, group: Ints) -> tuple[Floats, Ints]:
    """The values that may be used, and for each feature how many were set aside."""
    X, lost, known = study.X.copy(), np.zeros(len(group), dtype=int), []
    for rows in (fold == k for k in np.unique(fold)):
        block, subject = X[rows], study.subject[rows]
        _blank_small_cells(block, subject, group)
        gaps, moments = np.isnan(block), moments_of(block, subject)
        lost += np.sum(gaps & ~np.isnan(X[rows]), axis=0)
        # Being one of few without a value singles a person out too, if each row set fills the gap in its own way.
        X[rows] = np.where(_few(gaps, subject) & (moments.rows > 0), moments.mean, block)
        known.append(moments.people)
    X[:, np.sort(known, axis=0)[: FOLDS - 2].sum(axis=0) < FEWEST_PEOPLE] = np.nan  # In the smallest row set.
    return X, lost


def hold(
    study: Study, features: Sequence[Feature], missing: Mapping[str, Sequence[str]], simulated: bool = False
) -> tuple[SiteData, list[str]]:
    """Apply the rules to one site's rows, or refuse them. The notes are for the site's own staff.

    A `simulated` site sends nothing anywhere. So it goes on with too few patients for its features, and says so.
    """
    fold, notes = _folds_for(study, _feature_count(study.X, features), simulated)
    X, lost = _screened(study, fold, _groups(study, features))
    is_category = np.array([category is not None for _, category in features])
    measured = np.where(is_category, people_with(X == 1, study.subject) > 0, ~np.isnan(X).all(axis=0))
    names = np.array([name if category is None else f"{name} = {category}" for name, category in features])
    notes += [
        f"{counted(int(lost[j]), 'value')} of “{names[j]}” count as unmeasured: fewer than {SMALLEST_CELL} patients "
        "of a fold share them."
        for j in np.flatnonzero(measured & (lost > 0))
    ]
    if not measured.all():
        notes.append(f"Unmeasured here, being empty or held by too few patients: {listed(names[~measured], 1000)}.")
    if fold.max() < 0:
        notes.append("Folds would be too small here, so this site trains on all its rows and is not scored.")
    columns = [list(feature) for feature in compress(features, measured)]
    codes = {name: list(values) for name, values in missing.items()}
    return SiteData(X[:, measured], study.y, study.subject, fold, columns, codes, not study.classes), notes
