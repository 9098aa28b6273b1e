"""Make one table of several: stack sites one below another, or join measurements by id."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fmlada.arrays import Ints
from fmlada.intake import limits, names
from fmlada.intake.column import TEXT, Column
from fmlada.intake.errors import IntakeError, counted, listed
from fmlada.intake.table import SOURCE, LeftOut, Places, Table, heading_key, tally, unused


def shared_columns(first: Table, second: Table) -> float:
    """The share of two tables' columns that both have."""
    ours, theirs = (set(map(heading_key, table.columns)) for table in (first, second))
    return len(ours & theirs) / len(ours | theirs)


def _stack(tables: Sequence[Table], log: list[str]) -> dict[str, Column]:
    spelling: dict[str, str] = {}
    by_heading = []
    for table in tables:
        # `Age` in one file is `age` in another, unless one file has both.
        earlier = {name: spelling.setdefault(heading_key(name), name) for name in table.columns}
        uses = Counter(earlier.values())
        renamed = {name: new for name, new in earlier.items() if uses[new] == 1 and new != name}
        by_heading.append({renamed.get(name, name): column for name, column in table.columns.items()})
        if renamed:
            log.append(f"“{table.name}”: read {listed(renamed)} as {listed(renamed.values())}.")
    headings = list(dict.fromkeys(name for columns in by_heading for name in columns))
    limits.check_shape(sum(table.rows for table in tables), len(headings), "The stack of tables")
    for table, columns in zip(tables, by_heading, strict=True):
        if shared_columns(tables[0], table) < 0.5:
            raise IntakeError(
                f"“{tables[0].name}” and “{table.name}” have too few columns in common to be stacked. "
                "Give them the same headings, choose an id column to join them by, or use one of them."
            )
        if absent := [name for name in headings if name not in columns]:
            log.append(f"“{table.name}” lacks {listed(absent)}: missing in its rows.")
            columns |= dict.fromkeys(absent, Column.filled(None, table.rows))
        columns[SOURCE] = Column.filled(table.name, table.rows)
    log.append(f"Stacked {len(tables)} tables.")
    return {name: Column.stacked([columns[name] for columns in by_heading]) for name in (SOURCE, *headings)}


def keys_in(table: Table, join: Sequence[str]) -> list[str]:
    """A table's own id columns. Its first column stands in for the first key, as FreeSurfer names it otherwise."""
    return [table.find(join[0]) or next(iter(table.columns)), *map(table.require, join[1:])]


def row_ids(table: Table, keys: Sequence[str]) -> pa.Array:
    """Each row's id as written; null if any part of it is missing."""
    columns = (table[key].ids for key in keys)
    parts = [pa.array(ids.names, TEXT).take(pa.array(ids.of_row, mask=ids.of_row < 0)) for ids in columns]
    return pc.binary_join_element_wise(*parts, pa.scalar(" / ", TEXT))


def places(ids: pa.Array, among: pa.Array) -> Ints:
    """Where each id first is among others, in any letter case; -1 if it is not there."""
    return pc.index_in(pc.utf8_lower(ids), pc.utf8_lower(among), skip_nulls=True).fill_null(-1).to_numpy()


def _join(tables: Sequence[Table], join: Sequence[str], log: list[str]) -> Table:
    holders = [table for table in tables if table.find(join[0])] or [tables[0]]
    base = max(holders, key=lambda table: table.rows)
    base.require(join[0])
    ids = {table: row_ids(table, keys_in(table, join)) for table in tables}
    rows_in = {table: places(ids[base], ids[table]) for table in tables}
    matched = np.full(base.rows, True)
    for table in tables:
        matched &= rows_in[table] >= 0
        if not matched.any():
            raise IntakeError(f"No id in {listed(join)} is also in “{table.name}”. Choose another column to join by.")
    limits.check_shape(int(matched.sum()), sum(len(table.columns) for table in tables), "The joined table")
    log.append(f"Joined {len(tables)} tables by {listed(join)}: {counted(int(matched.sum()), 'row')} matched.")

    columns = {name: column.take(np.flatnonzero(matched)) for name, column in base.columns.items()}
    unmatched, moved, left_out = {}, {}, []
    for table in tables:
        found = matched if table is base else places(ids[table], ids[base].filter(matched)) >= 0
        left_out.append(LeftOut("an id that is not in every table", int((~found).sum()), lost=True))
        if not found.all():
            unmatched[table.name] = tuple(ids[table].filter(~found).drop_null().unique().to_pylist())
            log.append(f"“{table.name}”: left out {counted((~found).sum(), 'row')} whose id is not in every table.")
        if table is base:
            continue
        rows, keys = rows_in[table][matched], keys_in(table, join)
        if np.count_nonzero(np.bincount(rows)) < found.sum():
            raise IntakeError(
                f"“{table.name}” has several rows for one id in {listed(keys)}. "
                "Keep one row for each id, or join by the visit's column too."
            )
        left_out.append(LeftOut(f"joined to a row of “{base.name}”", int(found.sum())))
        origin = table.places.take(rows)
        for name in (name for name in table.columns if name not in keys):
            column = table[name].take(rows)
            if name not in columns:
                columns[name], moved[name] = column, origin
            elif not column.text.equals(columns[name].text):
                columns[unused(f"{name} ({table.name})", columns)] = column
                log.append(f"“{name}” differs between tables, so that of “{table.name}” is kept under a longer name.")
    kept = base.places.take(np.flatnonzero(matched))
    return Table(base.name, (), columns, kept, (), unmatched, tally(left_out), moved)


def chosen(tables: Sequence[Table], use: Sequence[str]) -> list[Table]:
    """The tables with these names, or all of them if there are no names."""
    known = [table.name for table in tables]
    if unknown := [name for name in use if name not in known]:
        raise IntakeError(f"There is no file or sheet {listed(unknown)}. Choose from {listed(known)}.")
    return [table for table in tables if table.name in use or not use]


def combine(tables: Sequence[Table], use: Sequence[str] = (), join: Sequence[str] = ()) -> Table:
    """The tables named in `use` (all if empty), joined by the columns in `join` (stacked if empty)."""
    used = chosen(tables, use)
    log = [line for table in used for line in table.log]
    log += [f"“{table.name}” is a FreeSurfer table." for table in used if names.is_freesurfer(table)]
    if len(used) < len(tables):
        log.append(f"Did not use {listed(table.name for table in tables if table not in used)}.")
    whole = replace(used[0], left_out=())
    if len(used) > 1 and join:
        whole = _join(used, join, log)
    elif len(used) > 1:
        whole = Table(f"{whole.name} and others", (), _stack(used, log), Places.stacked([each.places for each in used]))
    unused_rows = [
        LeftOut(f"in “{table.name}”, which is not used", table.rows_read, table.rows > 10)
        for table in tables
        if table not in used
    ]
    left_out = tally([*(each for table in used for each in table.left_out), *unused_rows, *whole.left_out])
    files = tuple(dict.fromkeys(file for table in used for file in table.files))
    return replace(whole, files=files, log=tuple(log), left_out=left_out)
