"""Find columns that are the outcome in other words, such as the grade behind a yes-or-no diagnosis."""

from collections.abc import Iterable

import numpy as np

from fmlada.intake import limits
from fmlada.intake.errors import IntakeError
from fmlada.intake.outcome import read_outcome
from fmlada.intake.roles import Roles
from fmlada.intake.table import Table

_ROWS_A_VALUE = 4  # With fewer, on average, every value could have one outcome by chance.
_FEWEST_IN_MINORITY = 10
_FIRST_LOOK = 1000  # Rows that clear nearly every column quickly.


def _settles(values: np.ndarray, outcomes: np.ndarray) -> bool:
    """Whether equal values always have equal outcomes. NaN is unknown."""
    order = np.argsort(values)
    return not np.any((np.diff(values[order]) == 0) & (np.diff(outcomes[order]) != 0))


def restating_columns(table: Table, roles: Roles, among: Iterable[str]) -> list[str]:
    """Those with a few values, each of which always goes with the same class."""
    try:
        y, _ = read_outcome(table[roles.outcome].without(roles.missing.get(roles.outcome, ())), roles)
    except IntakeError:  # Building the study will say what is wrong with the outcome.
        return []
    rows, found = np.flatnonzero(~np.isnan(y)), []
    for name in among if roles.kind != "continuous" else ():
        column, first = table[name], rows[:_FIRST_LOOK]
        if _settles(column.numbers[first], y[first]) and column.spellings <= limits.CATEGORIES.most:
            known = rows[~column.missing[rows]]
            minority = len(known) - np.unique(y[known], return_counts=True)[1].max(initial=0)
            enough = minority >= _FEWEST_IN_MINORITY and len(known) >= _ROWS_A_VALUE * column.spellings
            if enough and _settles(column.labels.of_row[known], y[known]):
                found.append(name)
    return found
