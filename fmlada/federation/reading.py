"""From a site's own file to its `SiteData`, by the study's plan."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fmlada._utils.text import counted, listed
from fmlada._utils.typing import Floats
from fmlada.data.study import Study, rows_of_each
from fmlada.federation.plan import Plan
from fmlada.federation.site_data import Feature, SiteData, hold
from fmlada.intake import Roles, Table, combine, propose_roles, read_files
from fmlada.intake.building import one_table, usable_rows
from fmlada.intake.encoding import Input
from fmlada.intake.evidence.sites import read_sites
from fmlada.intake.readers.files import File
from fmlada.intake.strays import blank_strays
from fmlada.intake.subjects import number_subjects, read_ids
from fmlada.intake.tables.arranging import propose_arrangement
from fmlada.intake.tables.column import Column, fold
from fmlada.intake.tables.corrections import Corrections, correct


def _roles(tables: Sequence[Table], plan: Plan, own: dict[str, Any]) -> Roles:
    """The plan's roles in this file's spelling. The site's own codes for missing, and its patient ids, are added."""
    corrected = correct(tables, own.get("corrections", Corrections()))
    table, wanted = combine(corrected, *propose_arrangement(corrected, (), None)), plan.roles
    subject = own.get("subject", wanted.subject)
    if absent := [name for name in (wanted.outcome, subject, *wanted.features) if name and not table.find(name)]:
        raise ValueError(
            f"The columns do not match the study: “{table.name}” lacks {listed(absent, 30)}. Rename its columns, or "
            "add an empty one for what is not measured here."
        )
    given = {name: value for name, value in plan.to_dict()["roles"].items() if value not in (None, ())}
    given["missing"] = {name: codes for name, codes in wanted.missing.items() if table.find(name)}
    if wanted.kind == "classes":
        # Of several values in a class, a site may lack some.
        here = set(map(fold, table[wanted.outcome].labels.names))
        given["positive"] = [each for each in wanted.positive if fold(each) in here] or wanted.positive
        given["negative"] = [each for each in plan.negative if fold(each) in here]
    given.update(own, task=None)
    return propose_roles(tables, **given)


def _encoded(table: Table, roles: Roles) -> tuple[Floats, list[Feature], list[str]]:
    """Every category gets a feature of its own, since the other sites' categories are not known yet."""
    blocks, features, notes = [], list[Feature](), []
    for name in roles.features:
        each = Input.learn(name, table[name], name in roles.categorical, roles.missing.get(name, ()))
        values, note = each.encode(table[name], table)
        blocks += [1 - values, values] if len(each.categories) == 2 else [values]
        features += [(name, category) for category in each.categories] or [(name, None)]
        notes += [note] if note else []
    return np.vstack(blocks).T, features, notes


def read_site(files: Iterable[File], plan: Plan, decimal: str | None = None, **own: Any) -> tuple[SiteData, list[str]]:
    """The rows that the protocol may use, and notes for the site's own staff. Raises ValueError if it cannot join.

    `own` sets the fields of `Roles` that describe this site's files, such as `subject` or `allow_loss`.
    """
    tables = read_files(files, decimal, own.get("encoding"))
    roles = _roles(tables, plan, own)
    rows = usable_rows(tables, roles)
    table, y, places = rows.table, rows.y, np.flatnonzero(rows.kept)
    X, features, warnings = _encoded(table, roles)
    X = X[rows.kept]
    warnings += blank_strays(X, [name for name, _ in features], rows.task, table, places, roles.corrections.as_is)
    subjects = number_subjects(table, roles, places, X, y, rows.task)
    study = Study(X, y, rows.task, subjects.of_row, (), ("",), rows.outcome)
    agreed = dict(zip(roles.features, plan.roles.features, strict=True))
    missing = {agreed[name]: codes for name, codes in roles.missing.items() if name in agreed}
    site_data, notes = hold(study, [(agreed[name], category) for name, category in features], missing)
    read = [f"{counted(len(y), 'row')} of {counted(study.subject_count, 'patient')} have an outcome."]
    if classes := study.classes:
        read.append(f"Positive: “{classes[1]}”, {np.sum(y > 0):,} rows. Negative: “{classes[0]}”, {np.sum(y < 0):,}.")
    read += [f"Read {listed(codes)} in “{name}” as missing." for name, codes in missing.items()]
    return site_data, [*rows.log, *subjects.log, *read, *rows.warnings, *subjects.warnings, *warnings, *notes]


def split_sites(tables: Sequence[Table], roles: Roles) -> dict[str, bytes]:
    """For a demonstration: one table as a CSV file for each site, with only that site's rows."""
    if not roles.task:
        raise ValueError("Say which column names the site, with --task.")
    table = one_table(tables, roles)
    sites, columns = read_sites(table, roles), {name: _cells(table[name]) for name in (roles.outcome, *roles.features)}
    if roles.subject:
        columns[roles.subject] = [each if each >= 0 else "" for each in read_ids(table, roles, np.arange(table.rows))]
    cells = np.array(list(columns.values()), dtype=object).T
    site = np.where(table.read(roles.outcome, roles.missing).missing, -1, sites.of_row)
    files = {}
    for name, rows in zip(sites.names, rows_of_each(site + 1, len(sites.names) + 1)[1:], strict=True):
        if len(rows):
            text = io.StringIO()
            csv.writer(text).writerows([list(columns), *cells[rows]])
            files[name] = text.getvalue().encode()
    return files


def _cells(column: Column) -> list[object]:
    """Numbers are written afresh, since one site's rows alone may not show which mark is the decimal one."""
    pairs = zip(column.text.to_pylist(), column.numbers.tolist(), strict=True)
    return [number if number == number and "," in text else text for text, number in pairs]
