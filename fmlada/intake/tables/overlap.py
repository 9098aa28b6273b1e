"""What tables have in common: their headings and their records."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fmlada._utils.typing import Bools
from fmlada.intake.tables.table import Table, heading_key

_NEARLY_ALL = 0.9
_FEW_ROWS = _FEW_VALUES = 10


def are_alike(first: Table, second: Table) -> bool:
    """Whether they have half of all their columns in common, and so can be stacked."""
    return 2 * len(first.headings & second.headings) >= len(first.headings | second.headings)


def _hashes(table: Table, columns: Sequence[str]) -> np.ndarray:
    """A number for each row, the same for rows with the same cells."""
    hashes = np.zeros(table.rows, np.uint64)
    for column in (table[name] for name in columns):
        cells = pd.util.hash_array(np.nan_to_num(column.numbers.round(9), nan=np.inf))
        if (words := column.words).any():
            cells[words] = pd.util.hash_array(np.array(column.labels.names, dtype=object))[column.labels.of_row[words]]
        hashes = hashes * np.uint64(31) + cells
    return hashes


def _found(table: Table, others: Sequence[Table], columns: Sequence[str]) -> tuple[Bools, np.ndarray, np.ndarray]:
    ours, theirs = _hashes(table, columns), np.concatenate([_hashes(other, columns) for other in others])
    return pd.Series(ours).isin(theirs).to_numpy(), ours, theirs


def repeated_rows(table: Table, others: Sequence[Table]) -> Bools:
    """The rows that the other tables also have, if that is nearly all of them and cannot be chance. Otherwise none."""
    others, nothing = [other for other in others if are_alike(table, other)], np.full(table.rows, False)
    compared = []
    for name in (name for name in table.columns if others and all(other.find(name) for other in others)):
        if _found(table, others, [name])[0].mean() >= _NEARLY_ALL:
            compared.append(name)
        elif table[name].spellings > min(_FEW_VALUES, table.rows / 3):  # A copy may have its categories coded anew.
            return nothing
    if len(compared) < max(3, len(table.columns) / 2):  # Ids and visits alone would match.
        return nothing
    found, ours, theirs = _found(table, others, compared)
    # Rows that differ in nothing but a running number match by chance.
    telling = sorted(compared, key=lambda name: table[name].spellings)[: None if found.all() else -1]
    are_distinct = all(
        len(pd.unique(each)) >= 0.8 * len(each) for each in (_hashes(one, telling) for one in (table, *others))
    )
    is_copy = table.rows > _FEW_ROWS and np.array_equal(np.sort(ours), np.sort(theirs))
    return found if is_copy or (are_distinct and table.rows >= 5 and found.mean() >= _NEARLY_ALL) else nothing


def holds_notes(table: Table, data: Sequence[Table]) -> bool:
    """Whether a sheet is about the data, as a cover, a code book or a short summary is, and has none of its records."""
    known = {heading for each in data for heading in each.headings}
    if 2 * len(table.headings & known) >= min(len(each.headings) for each in data):
        return False
    columns = list(table.columns.values())
    texts = (text for column in columns[:3] for text in column.text[:1000].drop_null().to_pylist())
    lists_headings = 2 * len(known.intersection(map(heading_key, texts))) > min(len(known), table.rows)
    words = sum(int(column.words.sum()) for column in columns)
    numbers = sum(int(np.count_nonzero(~np.isnan(column.numbers))) for column in columns)
    return table.rows <= _FEW_ROWS or lists_headings or 10 * numbers < words
