"""Propose which of several tables to use, and whether to stack or join them."""

from collections.abc import Sequence

from fmlada.intake import names
from fmlada.intake.tables.merge import chosen, keys_in, positions, row_ids
from fmlada.intake.tables.overlap import are_alike, holds_notes, repeated_rows
from fmlada.intake.tables.table import Table

_CANDIDATES = 12  # Id columns tried.


def _matches(base: Table, key: str, other: Table) -> int:
    """How many ids two tables share. Row numbers match by chance, so numbers count only under one heading."""
    if key.startswith("column ") or (base[key].is_numeric and not other.find(key) and not names.is_freesurfer(other)):
        return 0
    theirs = row_ids(other, keys_in(other, [key])).unique()
    return int((positions(theirs, row_ids(base, [key])) >= 0).sum()) if 20 * len(theirs) > other.rows else 0


def _join(tables: Sequence[Table]) -> tuple[str, ...]:
    """The id columns that link all these tables; empty if they are to be stacked, or nothing links them."""
    has_id = bool(names.named(tables[0].columns, names.SUBJECT, names.ID))
    if all(are_alike(tables[0], table) for table in tables) and not (has_id and _add_columns(tables)):
        return ()
    base = max(tables, key=lambda table: (not names.is_freesurfer(table), table.rows))
    others = [table for table in tables if table is not base]
    candidates = [*names.named(base.columns, names.SUBJECT, names.ID)[:_CANDIDATES], next(iter(base.columns))]
    matches = {key: min(_matches(base, key, other) for other in others) for key in candidates}
    best = max(matches, key=matches.__getitem__)
    visits = [name for name in names.named(base.columns, names.VISIT) if any(other.find(name) for other in others)]
    # In ADNI, VISCODE differs from phase to phase, and VISCODE2 does not.
    visits.sort(key=lambda name: (-sum(bool(other.find(name)) for other in others), name.upper() != "VISCODE2"))
    return (best, *visits[:1]) if matches[best] else ()


def _add_columns(tables: Sequence[Table]) -> bool:
    """Whether the tables hold the same records, though each has columns of its own."""
    first, *others = tables
    are_different = (first.headings - other.headings and other.headings - first.headings for other in others)
    return bool(others) and all(are_different) and all(repeated_rows(other, [first]).any() for other in others)


def _without_repeats(tables: Sequence[Table], whole: bool) -> list[Table]:
    """The longest go first, so that a sheet of all sites gives way to the sheets of each. Of equals, the tidier stays.

    With `whole`, a table goes only if the others have every row and every column of it.
    """
    kept = list(tables)
    for table in sorted(tables, key=lambda table: (table.rows, len(table.log)))[::-1]:
        others = [other for other in kept if other is not table and (not whole or table.headings <= other.headings)]
        repeats = repeated_rows(table, others)
        if repeats.all() if whole else repeats.any():
            kept.remove(table)
    return kept


def _tables(tables: Sequence[Table]) -> list[Table]:
    """Every file is meant to be used, but a workbook may hold notes, and no record is wanted twice."""
    tables = _without_repeats(chosen(tables, ()), whole=True)
    if _join(tables):
        return tables
    largest = max(tables, key=lambda table: table.rows * len(table.columns))
    tables = [table for table in tables if not (table.is_sheet and holds_notes(table, [largest]))]
    if _join(tables):
        return tables
    return _without_repeats([each for each in tables if not each.is_sheet or are_alike(largest, each)], whole=False)


def propose_arrangement(
    tables: Sequence[Table], use: Sequence[str], join: Sequence[str] | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The tables to use and the columns to join by, proposed if `use` is empty or `join` is None."""
    use = use or [table.name for table in (chosen(tables, ()) if join else _tables(tables))]
    return tuple(use), _join(chosen(tables, use)) if join is None else tuple(join)
