"""Propose which of several tables to use, and whether to stack or join them."""

from collections.abc import Sequence

from fmlada.intake import names
from fmlada.intake.combining import chosen, keys_in, row_ids, shared_columns
from fmlada.intake.table import Table

_CANDIDATES = 12  # Id columns tried.


def _matches(base: Table, key: str, other: Table) -> int:
    """How many ids two tables share. Row numbers match by chance, so numbers count only under one heading."""
    if key.startswith("column ") or (base[key].is_numeric and not other.find(key) and not names.is_freesurfer(other)):
        return 0
    ours, theirs = (set(row_ids(table, keys_in(table, [key])).dropna().str.casefold()) for table in (base, other))
    return len(ours & theirs) if 20 * len(theirs) > other.rows else 0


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


def _tables(tables: Sequence[Table]) -> tuple[str, ...]:
    """Every file is meant to be used, but a workbook may hold notes, or the same records twice."""
    if len({table.files for table in tables}) == 1 < len(tables) and not _join(tables):
        longest = max(table.rows for table in tables)
        tidiest = min((table for table in tables if 2 * table.rows > longest), key=lambda table: len(table.log))
        tables = [table for table in tables if shared_columns(tidiest, table) >= 0.8]
    return tuple(table.name for table in tables)


def propose_arrangement(
    tables: Sequence[Table], use: Sequence[str], join: Sequence[str] | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The tables to use and the columns to join by, proposed if `use` is empty or `join` is None."""
    use = use or ([table.name for table in tables] if join else _tables(tables))
    return tuple(use), _join(chosen(tables, use)) if join is None else tuple(join)
