"""Number the people of a study: by their ids, and by which rows are copies of each other."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fmlada._utils.text import counted
from fmlada._utils.typing import Floats, Ints
from fmlada.data.duplicates import MOST_COLUMNS, find_duplicates, likeness, ranks, spread
from fmlada.intake import names
from fmlada.intake.errors import QuestionError
from fmlada.intake.evidence.people import Key, within
from fmlada.intake.evidence.sites import named_site
from fmlada.intake.roles import Roles
from fmlada.intake.tables.table import Table

_ENOUGH_SHARED, _MOST_SHARED = 10, 5000


@dataclass(frozen=True)
class Subjects:
    of_row: Ints  # From 0, in order of appearance.
    ids_per_site: bool | None  # As given or judged; None if no id is at two sites.
    log: tuple[str, ...]
    warnings: tuple[str, ...]


def _numbered(ids: Ints) -> Ints:
    """A row without an id is a person of its own."""
    return pd.factorize(np.where(ids < 0, -1 - np.arange(len(ids)), ids))[0]


def read_ids(table: Table, roles: Roles, rows: Ints) -> Ints:
    if not roles.subject:
        return np.full(len(rows), -1)
    return Key(roles.subject, roles.subject_pattern, roles.subject_filled).ids(table, rows)


def _numbered_per_site(ids: Ints, site: Ints, X: Floats, y: Floats, heading: str) -> bool | None:
    """Whether rows that share an id across sites are strangers. None if there are no such rows."""
    firsts = pd.DataFrame({"id": ids, "site": site})[ids >= 0].drop_duplicates()
    shared = firsts[firsts.id.duplicated(keep=False)]
    if shared.empty:
        return None
    some = shared.sort_values("id").head(_MOST_SHARED)
    rows = some.index.to_numpy()
    # Cases resemble cases anyway, and each site may list its cases first.
    strata = within(site[rows], (y[rows] > np.mean(y)).astype(int))
    if likeness(ranks(X[np.ix_(rows, spread(X.shape[1], MOST_COLUMNS))], strata), ids[rows]).z > 3:
        return False
    repeats = len(shared) - shared.id.nunique()
    if repeats < min(_ENOUGH_SHARED, (len(firsts) - firsts.site.value_counts().max()) / 2):
        return False  # A few patients were seen at two sites.
    outcomes = pd.Series(y[rows]).groupby(ids[rows]).nunique()
    if np.mean(outcomes == 1) < 0.95 or names.named([heading], names.SITE):
        return True
    raise QuestionError(
        f"{counted(shared.id.nunique(), 'id')} occur under more than one “{heading}”, with the same outcome but "
        "measurements that are not alike. Say whether each site numbers its own people.",
        "ids_per_site",
        "--ids-per-site or --ids-across-sites",
    )


def _by_ids(table: Table, roles: Roles, rows: Ints, X: Floats, y: Floats) -> tuple[Ints, bool | None, list[str]]:
    ids, per_site, log = read_ids(table, roles, rows), roles.ids_per_site, []
    heading = roles.task or named_site(table, [roles.subject, roles.outcome])
    if roles.subject and heading:
        site = table[heading].ids.of_row[rows]
        per_site = _numbered_per_site(ids, site, X, y, heading) if per_site is None else per_site
        if per_site:
            ids = within(site, ids)
            log.append(f"Each “{heading}” numbers its own people, so one id under two of them is two people.")
        elif per_site is not None:
            log.append(f"An id under more than one “{heading}” is one person.")
    subject = _numbered(ids)
    if (people := int(subject.max()) + 1) < len(subject):
        part = "a part of " if roles.subject_pattern else ""
        filled = ", filled down" if roles.subject_filled else ""
        log.append(
            f"Grouped {len(subject):,} rows into {counted(people, 'subject')} by {part}“{roles.subject}”{filled}, "
            "for the folds."
        )
    return subject, per_site, log


def number_subjects(table: Table, roles: Roles, rows: Ints, X: Floats, y: Floats, task: Ints) -> Subjects:
    """`X`, `y` and `task` are those of these `rows` of the table."""
    subject, per_site, log = _by_ids(table, roles, rows, X, y)
    first = np.unique(subject, return_index=True)[1]
    found = find_duplicates(X if len(first) == len(X) else X[first], task[first])
    copies = len(first) - int(found.groups.max()) - 1
    if not roles.group_duplicates:
        warning = "Some rows are so alike that they may be one person's, which would inflate every score."
        return Subjects(subject, per_site, tuple(log), (warning,) if copies or found.unresolved else ())
    if found.unresolved:
        raise QuestionError(
            "The rows come in small groups that are alike, as repeated visits do, but no column says which are one "
            "person's. That would inflate every score. Choose or add a column of ids, or say that they all differ.",
            "group_duplicates",
            "--subject COL, or --no-group-duplicates if they are different people",
        )
    if copies:
        log.append(
            f"Found {counted(copies, 'row')} to be a copy or near-copy of another. Each is one subject with its "
            "original, for the folds."
        )
    return Subjects(found.groups[subject], per_site, tuple(log), ())
