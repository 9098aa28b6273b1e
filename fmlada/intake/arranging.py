"""Propose which of several tables to use, and whether to stack or join them."""

from collections.abc import Sequence

import pandas as pd

from fmlada.intake import names
from fmlada.intake.combining import chosen, keys_in, places, row_ids, shared_columns
from fmlada.intake.table import Table

_CANDIDATES = 12  # Id columns tried.


def _matches(base: Table, key: str, other: Table) -> int:
    """How many ids two tables share. Row numbers match by chance, so numbers count only under one heading."""
    if key.startswith("column ") or (base[key].is_numeric and not other.find(key) and not names.is_freesurfer(other)):
        return 0
    theirs = row_ids(other, keys_in(other, [key])).unique()
    return int((places(theirs, row_ids(base, [key])) >= 0).sum()) if 20 * len(theirs) > other.rows else 0


def _join(tables: Sequence[Table]) -> tuple[str, ...]:
    """The id columns that link all these tables; empty if they are to be stacked, or nothing links them."""
    if all(shared_columns(tables[0], table) >= 0.5 for table in tables):
        return ()
    base = max(tables, key=lambda table: (not names.is_freesurfer(table), table.rows))
    others = [table for table in tables if table is not base]
    candidates = [*names.named(base.columns, names.SUBJECT, names.ID)[:_CANDIDATES], next(iter(base.columns))]
    matches = {key: min(_matches(base, key, other) for other in others) for key in candidates}
    best = max(matches, key=matches.__getitem__)
    visits = [name for name in names.named(base.columns, names.VISIT) if all(other.find(name) for other in others)]
    return (best, *visits[:1]) if matches[best] else ()


def _same_records(first: Table, second: Table) -> bool:
    """Whether their rows are nearly all different from one another, and yet nearly all of the second's are in both."""
    shared = [name for name in first.columns if second.find(name) and first[name].is_numeric]
    if len(shared) < 3:  # Row numbers or ids alone would match.
        return False
    ours, theirs = (
        pd.util.hash_pandas_object(pd.DataFrame({name: table[name].numbers for name in shared}), index=False)
        for table in (first, second)
    )
    return min(1 - ours.duplicated().mean(), 1 - theirs.duplicated().mean(), theirs.isin(ours).mean()) > 0.9


def _tables(tables: Sequence[Table]) -> tuple[str, ...]:
    """Every file is meant to be used, but a workbook may hold notes, or the same records twice."""
    if len({table.files for table in tables}) == 1 < len(tables) and not _join(tables):
        longest = max(table.rows for table in tables)
        tidiest = min((table for table in tables if 2 * table.rows > longest), key=lambda table: len(table.log))
        alike = [table for table in tables if shared_columns(tidiest, table) >= 0.5]
        tables = [table for table in alike if table is tidiest or not _same_records(tidiest, table)]
    return tuple(table.name for table in tables)


def propose_arrangement(
    tables: Sequence[Table], use: Sequence[str], join: Sequence[str] | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The tables to use and the columns to join by, proposed if `use` is empty or `join` is None."""
    use = use or ([table.name for table in tables] if join else _tables(tables))
    return tuple(use), _join(chosen(tables, use)) if join is None else tuple(join)
