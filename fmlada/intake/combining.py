"""Make one table of several: stack sites one below another, or join measurements by id."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fmlada.intake import limits, names
from fmlada.intake.column import Column, fold
from fmlada.intake.errors import IntakeError, listed
from fmlada.intake.joining import joined
from fmlada.intake.overlap import are_alike, holds_notes, repeated_rows
from fmlada.intake.table import SOURCE, LeftOut, Places, Table, heading_key, tally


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
