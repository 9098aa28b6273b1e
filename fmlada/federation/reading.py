"""From a site's own file to its `SiteData`, by the study's plan.

What the intake guesses from a whole column, such as a code for missing or a near-copy of a row, could turn on one
patient and so change how others are read. No such guess reaches a noisy release. Where one matters, the site is asked.
"""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fmlada._utils.text import counted, listed
from fmlada._utils.typing import Floats, Ints
from fmlada.data.study import rows_of_each
from fmlada.federation.plan import Plan
from fmlada.federation.site_data import Rows, SiteData
from fmlada.intake import QuestionError, Roles, Table, combine, losses, names, propose_roles, read_files
from fmlada.intake.building import one_table
from fmlada.intake.encoding import Input
from fmlada.intake.evidence.sites import read_sites
from fmlada.intake.readers.files import File
from fmlada.intake.strays import blank_strays
from fmlada.intake.subjects import number_subjects, read_ids
from fmlada.intake.tables.arranging import propose_arrangement
from fmlada.intake.tables.column import Column, fold
from fmlada.intake.tables.corrections import Corrections, correct

_FEW_COPIES = 0.02  # Of the rows. With more, or with three alike, they may be visits and not chance.


def _proposed(tables: Sequence[Table], plan: Plan, own: dict[str, Any]) -> Roles:
    """The plan's roles in this file's spelling, with all that the intake would guess."""
    corrected = correct(tables, own.get("corrections", Corrections()))
    table, wanted = combine(corrected, *propose_arrangement(corrected, (), None)), plan.roles
    subject = own.get("subject", wanted.subject)
    if absent := [name for name in (wanted.outcome, subject, *wanted.features) if name and not table.find(name)]:
        raise ValueError(
            f"The columns do not match the study: “{table.name}” lacks {listed(absent, 30)}. Rename its columns, or "
            "add an empty one for what is not measured here."
        )
    named = ("outcome", "kind", "features", "positive", "cutoff", "subject", "categorical")
    given = {name: value for name in named if (value := getattr(wanted, name)) not in (None, ())}
    given["missing"] = {name: codes for name, codes in wanted.missing.items() if table.find(name)}
    given.update(own, task=None)
    return propose_roles(tables, **given)


def _outcome(column: Column, plan: Plan, guessed: Sequence[str], negative: Sequence[str]) -> Floats:
    """Each row's, from its own cell. NaN if it has none."""
    roles = plan.roles
    if roles.kind != "classes":
        if not column.is_numeric:
            raise ValueError(f"“{roles.outcome}” holds words, and the study needs numbers.")
        _ask_about([code for code in guessed if code not in roles.missing.get(roles.outcome, ())], roles.outcome)
        numbers = np.where(np.isfinite(column.numbers), column.numbers, np.nan)
        return (
            numbers
            if roles.cutoff is None
            else np.where(np.isnan(numbers), np.nan, 2.0 * (numbers >= roles.cutoff) - 1)
        )
    labels, listed_negative = column.labels, [*plan.negative, *negative]
    is_case = labels.index_in(roles.positive) >= 0
    unknown = labels.index_in(names.named(labels.names, names.UNKNOWN)) >= 0
    is_control = labels.index_in(listed_negative) >= 0 if listed_negative else ~column.missing & ~unknown
    others = [labels.names[at] for at in np.unique(labels.of_row[~(is_case | is_control | unknown | column.missing)])]
    if others and not negative:
        raise QuestionError(
            f"“{roles.outcome}” also has {listed(others)}. The study's positive values are {listed(roles.positive)}. "
            "Say which values are negative here; the rest are then missing.",
            "negative",
            "--negative VALUE",
        )
    if not listed_negative:
        controls = {labels.names[at] for at in np.unique(labels.of_row[is_control & ~is_case])}
        _ask_about([code for code in guessed if code in controls], roles.outcome)
        if len(controls) > 1 and not is_case.any():
            question = f"“{roles.outcome}” has no {listed(roles.positive)}. Say which values are negative."
            raise QuestionError(question, "negative", "--negative VALUE")
    return np.select([is_case, is_control], [1.0, -1.0], np.nan)


def _ask_about(codes: Sequence[str], outcome: str) -> None:
    if codes:
        raise ValueError(
            f"In “{outcome}”, {listed(codes)} may mean missing. If so, add --missing with the column and that value. "
            "Otherwise name the controls with --negative, or correct the file."
        )


def _check_cells(name: str, column: Column, plan: Plan, table: Table) -> list[str]:
    """Notes on the cells that the plan cannot read. It is an error if they are most of a column."""
    if name in plan.open_columns or column.missing.all():
        return []
    agreed = Input(name, plan.categories.get(name, ()))
    if np.sum(agreed.unreadable(column)) > max(np.sum(~column.missing) / 2, 2):
        raise ValueError(
            f"The columns do not match the study: most of “{name}” is not {agreed.expected}. Correct the file, or "
            "use --merge-values, or --missing for what the study has no place for."
        )
    note = agreed.encode(column, table)[1]
    return [note] if note else []


def _check_copies(patient: Ints, grouped: Ints) -> list[str]:
    sizes = np.bincount(grouped[np.unique(patient, return_index=True)[1]])
    if sizes.max() > 2 or np.sum(sizes > 1) > max(_FEW_COPIES * len(sizes), 1):
        raise QuestionError(
            "Some rows are so alike that they may be one patient's. The guarantee needs to know whose each row is. "
            "Choose or add a column of ids, or say that they all differ.",
            "group_duplicates",
            "--subject COL, or --no-group-duplicates if they are different people",
        )
    return ["In what is sent, rows are one patient's only if they share an id."] if sizes.max() > 1 else []


def read_site(
    files: Iterable[File], plan: Plan, decimal: str | None = None, missing: Sequence[tuple[str, str]] = (), **own: Any
) -> tuple[SiteData, list[str]]:
    """The site's rows, and notes for its own staff. Raises ValueError if it cannot join.

    `own` sets the fields of `Roles` that describe this site's files, such as `subject` or `allow_loss`.
    """
    tables = read_files(files, decimal, own.get("encoding"))
    roles = _proposed(tables, plan, own)
    written = one_table(tables, replace(roles, corrections=own.get("corrections", Corrections())))
    told = [(written.require(name), code) for name, code in missing]

    def read(table: Table, name: str) -> Column:
        here = table.require(name)
        return table[here].without([*plan.roles.missing.get(name, ()), *(code for at, code in told if at == here)])

    said = {fold(code) for name, code in told if name == roles.outcome}
    guessed = [code for code in roles.missing.get(roles.outcome, ()) if fold(code) not in said]
    y = _outcome(read(written, plan.roles.outcome), plan, guessed, own.get("negative", ()))
    if not len(kept := np.flatnonzero(has_outcome := ~np.isnan(y))):
        raise ValueError(f"No row has a value of “{roles.outcome}” that the study can use.")
    sites = read_sites(written, roles)
    left_out = losses.left_out(written, roles, has_outcome, sites)
    losses.check_losses(written, roles, has_outcome, sites, left_out, [])
    y, notes = y[kept], [losses.summary(len(kept), left_out), *written.log]
    ids = read_ids(written, roles, kept)
    patient = pd.factorize(np.where(ids < 0, -1 - np.arange(len(ids)), ids))[0]

    table, columns, tidied, task = one_table(tables, roles), {}, {}, np.zeros(len(y), dtype=int)
    for name, here in zip(plan.roles.features, roles.features, strict=True):
        notes += _check_cells(name, column := read(written, name), plan, written)
        columns[name], tidy = column.take(kept), read(table, name).without(roles.missing.get(here, ())).take(kept)
        if tidy.is_numeric and name not in (*plan.categories, *plan.roles.categorical):
            numbers = tidy.numbers[:, None].copy()
            notes += blank_strays(numbers, [here], task, table, kept, roles.corrections.as_is)
            tidy = Column(None, numbers[:, 0], np.isnan(numbers[:, 0]))
        if codes := [
            code for code in roles.missing.get(here, ()) if column.without([code]).missing.sum() > column.missing.sum()
        ]:
            notes.append(
                f"“{name}”: the site's own model reads {listed(codes)} as missing. To be sure that the summary does "
                "too, add --missing with the column and that value."
            )
        tidied[name] = tidy
    X = np.column_stack([each.numbers if each.is_numeric else each.labels.of_row for each in tidied.values()])
    subjects = number_subjects(table, roles, kept, X.astype(float), y, task)
    notes += [*subjects.log, *subjects.warnings, *_check_copies(patient, subjects.of_row)]
    by = f"by “{roles.subject}”" if roles.subject else "as no column of ids was given or found"
    notes.append(f"{counted(len(y), 'row')} with an outcome count as {counted(patient.max() + 1, 'patient')}, {by}.")
    if classes := plan.classes:
        notes.append(f"Positive: “{classes[1]}”, {np.sum(y > 0):,} rows. Negative: “{classes[0]}”, {np.sum(y < 0):,}.")
    return SiteData(Rows(columns, y, patient), Rows(tidied, y, subjects.of_row)), notes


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
