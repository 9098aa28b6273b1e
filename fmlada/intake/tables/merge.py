"""Make one table of several: stack sites one below another, or join measurements by id."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fmlada._utils.text import counted, listed
from fmlada._utils.typing import Bools, Ints
from fmlada.intake import limits, names
from fmlada.intake.errors import IntakeError
from fmlada.intake.tables.column import TEXT, Column, fold
from fmlada.intake.tables.overlap import are_alike, holds_notes, repeated_rows
from fmlada.intake.tables.table import SOURCE, LeftOut, Places, Table, heading_key, tally, unused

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


def _is_same_question(name: str, column: Column, other_name: str, other: Column) -> bool:
    """As `Relapse` and `Relapsed` are: the headings differ by a short ending, and the few answers are the same."""
    short, long = sorted(map(heading_key, (name, other_name)), key=len)
    ending = long.removeprefix(short)
    if (
        len(short) < 5
        or ending not in ("s", "d", "ed", "?", "d?", "ed?", "*")
        or max(column.spellings, other.spellings) > 10
    ):
        return False
    return set(map(fold, column.labels.names)) == set(map(fold, other.labels.names))


def _renamings(table: Table, earlier: dict[str, Column]) -> dict[str, str]:
    """`Age` in one file is `age` in another, unless one file has both."""
    spelling = {heading_key(name): name for name in reversed(earlier)}
    found = {name: spelling.get(heading_key(name), name) for name in table.columns}
    lacking = sorted(earlier.keys() - found.values())
    for name in (name for name in table.columns if found[name] not in earlier and len(lacking) <= 20):
        found[name] = next((old for old in lacking if _is_same_question(name, table[name], old, earlier[old])), name)
    uses = Counter(found.values())
    return {name: new for name, new in found.items() if uses[new] == 1 and new != name}


def _stacked(tables: Sequence[Table]) -> Table:
    known: dict[str, Column] = {}
    by_heading, log = [], []
    for table in tables:
        if not are_alike(tables[0], table):
            raise IntakeError(
                f"“{tables[0].name}” and “{table.name}” have too few columns in common to be stacked. "
                "Give them the same headings, choose an id column to join them by, or use one of them."
            )
        if renamed := _renamings(table, known):
            log.append(f"“{table.name}”: read {listed(renamed)} as {listed(renamed.values())}.")
        by_heading.append({renamed.get(name, name): column for name, column in table.columns.items()})
        known |= by_heading[-1]
    limits.check_shape(sum(table.rows for table in tables), len(known), "The stack of tables")
    for table, columns in zip(tables, by_heading, strict=True):
        if absent := [name for name in known if name not in columns]:
            log.append(f"“{table.name}” lacks {listed(absent)}: missing in its rows.")
            columns |= dict.fromkeys(absent, Column.filled(None, table.rows))
        columns[SOURCE] = Column.filled(table.name, table.rows)
    stack = {name: Column.stacked([columns[name] for columns in by_heading]) for name in (SOURCE, *known)}
    places = Places.stacked([table.places for table in tables])
    return Table(f"{tables[0].name} and others", (), stack, places, (*log, f"Stacked {len(tables)} tables."))


def _not_used(table: Table, used: Sequence[Table]) -> Iterator[LeftOut]:
    yield from table.left_out
    if table.hidden:
        yield LeftOut(f"in the hidden sheet “{table.name}”", table.rows)
    elif table.is_sheet and holds_notes(table, used):
        yield LeftOut(f"in “{table.name}”, a sheet of notes", table.rows)
    else:
        repeats = int(repeated_rows(table, used).sum())
        yield LeftOut(f"in “{table.name}”, which repeats other rows", repeats)
        yield LeftOut(f"in “{table.name}”, which is not used", table.rows - repeats, lost=True)


def chosen(tables: Sequence[Table], use: Sequence[str]) -> list[Table]:
    """The tables with these names. With no names, all that are not hidden."""
    known = [table.name for table in tables]
    if unknown := [name for name in use if name not in known]:
        raise IntakeError(f"There is no file or sheet {listed(unknown)}. Choose from {listed(known)}.")
    return [table for table in tables if (table.name in use if use else not table.hidden)] or list(tables)


def combine(tables: Sequence[Table], use: Sequence[str] = (), join: Sequence[str] = ()) -> Table:
    """The tables named in `use`, joined by the columns in `join`, or stacked if there are none."""
    used = chosen(tables, use)
    others = [table for table in tables if table not in used]
    log = [line for table in used for line in table.log]
    log += [f"“{table.name}” is a FreeSurfer table." for table in used if names.is_freesurfer(table)]
    if others:
        log.append(f"Did not use {listed(table.name for table in others)}.")
    whole = replace(used[0], log=(), left_out=())
    if len(used) > 1:
        whole = joined(used, join) if join else _stacked(used)
    left_out = [each for table in used for each in table.left_out]
    left_out += [each for table in others for each in _not_used(table, used)]
    files = tuple(dict.fromkeys(file for table in used for file in table.files))
    return replace(whole, files=files, log=(*log, *whole.log), left_out=tally([*left_out, *whole.left_out]))
