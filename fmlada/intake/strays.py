"""Take impossible values out of a study, and say where in the files they are."""

from collections.abc import Sequence

import numpy as np

from fmlada._utils.text import counted
from fmlada._utils.typing import Floats, Ints
from fmlada.data.outliers import find_strays
from fmlada.intake.tables.table import Table

_MOST_NAMED = 10


def blank_strays(
    X: Floats, columns: Sequence[str], task: Ints, table: Table, rows: Ints, as_is: Sequence[str] = ()
) -> list[str]:
    """Make the strays in X missing, in place, and return warnings. X holds these `rows` of the table.

    A warning gives the place and not the value, since it goes into the report.
    """
    strays, exempt, warnings = find_strays(X, task), set(map(table.find, as_is)), []
    for at in np.flatnonzero(strays.any(axis=0)).tolist():
        if (name := columns[at]) not in exempt:
            found = np.flatnonzero(strays[:, at])
            X[found, at] = np.nan
            places = "; ".join(table.place(row, name) for row in rows[found[:_MOST_NAMED]])
            more = f"; and {len(found) - _MOST_NAMED:,} more" if len(found) > _MOST_NAMED else ""
            warnings.append(
                f"“{name}”: read {counted(len(found), 'value')} as missing for lying far from all the others: "
                f"{places}{more}. Correct the file, or keep the column as it is (--as-is)."
            )
    return warnings
