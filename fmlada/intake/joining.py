"""Put tables of different columns side by side, matching their rows by id."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fmlada.arrays import Bools, Ints
from fmlada.intake import limits
from fmlada.intake.column import TEXT, Column
from fmlada.intake.errors import IntakeError, counted, listed
from fmlada.intake.table import LeftOut, Table, tally, unused

# Visits that open a study. ADNI takes some of its baseline's measurements at screening, `sc`.
_FIRST_VISIT = r"(?i) / (bl|sc|scmri|baseline|screening)$"


def keys_in(table: Table, join: Sequence[str]) -> list[str]:
    """A table's own id columns. Its first column stands in for the first key, as FreeSurfer names it otherwise."""
    return [table.find(join[0]) or next(iter(table.columns)), *filter(None, map(table.find, join[1:]))]


def row_ids(table: Table, keys: Sequence[str]) -> pa.Array:
    """Each row's id as written; null if any part of it is missing."""
    columns = (table[key].ids for key in keys)
    parts = [pa.array(ids.names, TEXT).take(pa.array(ids.of_row, mask=ids.of_row < 0)) for ids in columns]
    return pc.binary_join_element_wise(*parts, pa.scalar(" / ", TEXT))


def positions(ids: pa.Array, among: pa.Array) -> Ints:
    """Where each id first is among others, in any letter case; -1 if it is not there."""
    return pc.index_in(pc.utf8_lower(ids), pc.utf8_lower(among), skip_nulls=True).fill_null(-1).to_numpy()


def _at_first_visit(table: Table, keys: Sequence[str]) -> tuple[pa.Array, Bools]:
    """The id of each row that is from a first visit, and null for the others; and which those rows are."""
    is_first = pc.match_substring_regex(row_ids(table, keys), _FIRST_VISIT).fill_null(False)
    return pc.if_else(is_first, row_ids(table, keys[:1]), None), is_first.to_numpy(zero_copy_only=False)


def _matching_rows(base: Table, table: Table, join: Sequence[str]) -> Ints:
    """For each row of `base`, the row of `table` that belongs beside it, or -1. It is never from a later visit."""
    theirs = keys_in(table, join)
    ours = keys_in(base, [join[0], *theirs[1:]])
    ids = row_ids(table, theirs[: len(ours)] if len(ours) < len(theirs) else theirs)
    rows = positions(row_ids(base, ours), ids)
    if np.isin(positions(ids, ids), rows[rows >= 0]).sum() > len(np.unique(rows[rows >= 0])):
        raise IntakeError(
            f"“{table.name}” has several rows for one id in {listed(theirs)}. "
            "Keep one row for each id, or join by the visit's column too."
        )
    if len(ours) == 1:
        return rows
    # A table that is filled in once, as demographics are, holds for every visit. Any other, for the first alone.
    first_ids, is_first = _at_first_visit(table, theirs)
    people = row_ids(base, ours[:1]) if is_first.mean() > 0.6 else _at_first_visit(base, ours)[0]
    return np.where(rows < 0, positions(people, first_ids), rows)


def joined(tables: Sequence[Table], join: Sequence[str]) -> Table:
    """A row for each row of the longest table whose id is in all the others."""
    holders = [table for table in tables if table.find(join[0])] or [tables[0]]
    base = max(holders, key=lambda table: (sum(bool(table.find(key)) for key in join), table.rows))
    for key in join:
        base.require(key)
    rows_in = {table: _matching_rows(base, table, join) for table in tables if table is not base}
    matched = np.full(base.rows, True)
    for table, rows in rows_in.items():
        matched &= rows >= 0
        if not matched.any():
            raise IntakeError(f"No id in {listed(join)} is also in “{table.name}”. Choose another column to join by.")
    limits.check_shape(int(matched.sum()), sum(len(table.columns) for table in tables), "The joined table")
    log = [f"Joined {len(tables)} tables by {listed(join)}: {counted(int(matched.sum()), 'row')} matched."]

    columns: dict[str, Column] = {}
    moved, unmatched, left_out = {}, {}, []
    for table, every in {base: np.arange(base.rows), **rows_in}.items():
        rows, keys, is_left = every[matched], keys_in(table, join), np.full(table.rows, True)
        is_left[rows] = False
        if is_left.any():
            unmatched[table.name] = tuple(row_ids(table, keys).filter(is_left).drop_null().unique().to_pylist())
            lacking = [other.name for other in rows_in if (rows_in[other] < 0).any()] if table is base else []
            reason = f"in “{table.name}”, with an id that is not in {listed(lacking) or 'every other table'}"
            left_out.append(LeftOut(reason, int(is_left.sum()), lost=True))
        if table is not base:
            left_out.append(LeftOut(f"joined to the rows of “{base.name}”", int((~is_left).sum())))
        places = table.places.take(rows)
        for name in (name for name in table.columns if table is base or name not in keys):
            column, heading = table[name].take(rows), name
            if name in columns:
                if column.text.equals(columns[name].text):
                    continue
                heading = unused(f"{name} ({table.name})", columns)
                log.append(f"“{name}” differs between tables, so that of “{table.name}” is kept under a longer name.")
            columns[heading], moved[heading] = column, places
    places = base.places.take(np.flatnonzero(matched))
    return Table(base.name, (), columns, places, tuple(log), unmatched, tally(left_out), moved)
