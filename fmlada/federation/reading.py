"""From a site's own file to its `Holding`, by the study's plan."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from fmlada.arrays import Floats
from fmlada.data.study import Study, rows_of_each
from fmlada.federation.holding import Holding
from fmlada.federation.plan import Plan
from fmlada.federation.rules import Feature, hold
from fmlada.intake import Roles, Table, combine, propose_roles, read_files
from fmlada.intake.arranging import propose_arrangement
from fmlada.intake.building import subjects_of
from fmlada.intake.column import Column, fold
from fmlada.intake.encoding import Input
from fmlada.intake.errors import counted, listed
from fmlada.intake.outcome import read_outcome
from fmlada.intake.reading import File


def _roles(tables: Sequence[Table], plan: Plan) -> tuple[Table, Roles]:
    """The plan's roles in this file's spelling. The site's own codes for missing, and its patient ids, are added."""
    use, join = propose_arrangement(tables, (), None)
    table, wanted = combine(tables, use, join), plan.roles
    if absent := [name for name in (wanted.outcome, wanted.subject, *wanted.features) if name and not table.find(name)]:
        raise ValueError(
            f"The columns do not match the study: “{table.name}” lacks {listed(absent, 30)}. Rename its columns, or "
            "add an empty one for what is not measured here."
        )
    given = {name: value for name, value in vars(wanted).items() if value is not None}
    given["missing"] = {name: codes for name, codes in wanted.missing.items() if table.find(name)}
    given.update(task=None, tables=use, join=join)
    return table, propose_roles(tables, **given)


def _outcome(column: Column, roles: Roles) -> tuple[Floats, tuple[str, str] | None]:
    if roles.kind == "classes":
        # Of several positive values, a site may lack some.
        here = set(map(fold, column.labels.names))
        roles = replace(roles, positive=tuple(each for each in roles.positive if fold(each) in here) or roles.positive)
    return read_outcome(column, roles)


def _encoded(table: Table, roles: Roles) -> tuple[Floats, list[Feature], list[str]]:
    """Every category gets a feature of its own, since the other sites' categories are not known yet."""
    blocks, features, notes = [], list[Feature](), []
    for name in roles.features:
        each = Input.learn(name, table[name], name in roles.categorical, roles.missing.get(name, ()))
        values, note = each.encode(table[name])
        blocks += [1 - values, values] if len(each.categories) == 2 else [values]
        features += [(name, category) for category in each.categories] or [(name, None)]
        notes += [note] if note else []
    return np.vstack(blocks).T, features, notes


def read_site(files: Iterable[File], plan: Plan, decimal: str | None = None) -> tuple[Holding, list[str]]:
    """The rows that the protocol may use, and notes for the site's own staff. Raises ValueError if it cannot join."""
    table, roles = _roles(read_files(files, decimal), plan)
    y, classes = _outcome(table[roles.outcome].without(roles.missing.get(roles.outcome, ())), roles)
    (X, features, warnings), kept = _encoded(table, roles), ~np.isnan(y)
    subject = subjects_of(table[roles.subject] if roles.subject else None, kept)
    study = Study(X[kept], y[kept], np.zeros_like(subject), subject, (), ("",), classes)
    agreed = dict(zip(roles.features, plan.roles.features, strict=True))
    missing = {agreed[name]: codes for name, codes in roles.missing.items() if name in agreed}
    holding, notes = hold(study, [(agreed[name], category) for name, category in features], missing)
    read = [f"{counted(int(kept.sum()), 'row')} of {counted(study.subject_count, 'patient')} have an outcome."]
    if classes:
        read.append(f"Positive: “{classes[1]}”, {np.sum(y > 0):,} rows. Negative: “{classes[0]}”, {np.sum(y < 0):,}.")
    read += [f"Read {listed(codes)} in “{name}” as missing." for name, codes in missing.items()]
    return holding, [*table.log, *read, *warnings, *notes]


def split_sites(tables: Sequence[Table], roles: Roles) -> dict[str, bytes]:
    """For a demonstration: one table as a CSV file for each site, with only that site's rows."""
    if not roles.task:
        raise ValueError("Say which column names the site, with --task.")
    table = combine(tables, roles.tables, roles.join)
    sites = table[roles.task].without(roles.missing.get(roles.task, ())).ids
    columns = {name: table[name] for name in (roles.outcome, roles.subject, *roles.features) if name}
    cells = np.array([_cells(column, name == roles.subject) for name, column in columns.items()], dtype=object).T
    files = {}
    for name, rows in zip(sites.names, rows_of_each(sites.of_row + 1, len(sites.names) + 1)[1:], strict=True):
        text = io.StringIO()
        csv.writer(text).writerows([list(columns), *cells[rows]])
        files[name] = text.getvalue().encode()
    return files


def _cells(column: Column, is_id: bool) -> list[object]:
    """Numbers are written afresh, since one site's rows alone may not show which mark is the decimal one."""
    pairs = zip(column.text.to_pylist(), column.numbers.tolist(), strict=True)
    return [number if not is_id and number == number and "," in text else text for text, number in pairs]
