"""From new files to one table that has a model's columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from os import PathLike

import numpy as np
import pandas as pd

from fmlada._utils.text import listed
from fmlada.intake import Encoding, IntakeError, QuestionError, Table, combine, names, read_files
from fmlada.intake.encoding import SITE, Input
from fmlada.intake.readers.files import File
from fmlada.intake.tables.arranging import propose_arrangement
from fmlada.intake.tables.column import Column, counts_in_hundreds
from fmlada.intake.tables.corrections import Corrections, correct, mend
from fmlada.intake.tables.table import SOURCE
from fmlada.model import Model

Rows = pd.DataFrame | Table | str | PathLike[str] | Iterable[File] | Iterable[Table]


def tables_of(rows: Rows, decimal: str | None = None, encoding: str | None = None) -> list[Table]:
    given = [rows] if isinstance(rows, pd.DataFrame | Table | str | PathLike) else list(rows)
    files = [each for each in given if not isinstance(each, Table)]
    tables = [each for each in given if isinstance(each, Table)]
    return tables + read_files(files, decimal, encoding) if files or not tables else tables


def used_inputs(model: Model) -> list[Input]:
    """Nobody need measure what a sparse model has dropped."""
    inputs, used = model.encoding.inputs, model.used.any(axis=0)
    of_each = np.split(used, np.cumsum([len(each.features) for each in inputs])[:-1])
    return [each for each, features in zip(inputs, of_each, strict=True) if features.any()]


def task_heading(encoding: Encoding) -> list[str]:
    """The column that names a row's task, if the model has one."""
    return [SITE if name == SOURCE else name for name in [encoding.task_column] if name]


def id_columns(encoding: Encoding, table: Table) -> list[str]:
    """The study's own id, or else a column that is headed as an id, or a first column of different words."""
    taken = {SOURCE, encoding.task_column_in(table), *(table.find(each.column) for each in encoding.inputs)}
    free = [name for name in table.columns if name not in taken]
    own = [name for name in free if name == table.find(encoding.id_column or "")]
    distinct = [name for name in free[:1] if not table[name].is_numeric and table[name].spellings == table.rows > 2]
    return [*own, *names.named(free, names.SUBJECT, names.ID), *distinct][:1]


def _matched(table: Table, match: Mapping[str, str]) -> Table:
    found = {
        ours: theirs and table.require(theirs) for ours, theirs in match.items() if not theirs or table.find(theirs)
    }
    replaced = {*found.values(), *map(table.find, found)}
    columns = {name: column for name, column in table.columns.items() if name not in replaced}
    columns |= {ours: table[theirs] if theirs else Column.filled(None, table.rows) for ours, theirs in found.items()}
    log = (
        f"“{table.name}”: read the column “{theirs}” as “{ours}”." if theirs else f"Took “{ours}” as not measured."
        for ours, theirs in found.items()
    )
    return replace(table, columns=columns, log=(*table.log, *log))


def _check_match(encoding: Encoding, tables: Sequence[Table], match: Mapping[str, str]) -> None:
    known = [*(each.column for each in encoding.inputs), *task_heading(encoding)]
    if unknown := [name for name in match if name not in known]:
        raise IntakeError(f"The model has no column {listed(unknown)}. Its columns are {listed(known, most=30)}.")
    for theirs in filter(None, match.values()):
        if not any(table.find(theirs) for table in tables):
            tables[0].require(theirs)


def arrange(
    encoding: Encoding,
    read: Sequence[Table],
    match: Mapping[str, str],
    corrections: Corrections,
    tables: Sequence[str] = (),
    join: Sequence[str] | None = None,
) -> Table:
    """Match, correct and mend each table; then stack or join them, as for a study."""
    _check_match(encoding, read, match)
    corrected = correct([_matched(table, match) for table in read], corrections)
    mended = [mend(table, encoding.corrections) for table in corrected]
    return combine(mended, *propose_arrangement(mended, tables, join))


def with_model_percentages(model: Model, table: Table) -> Table:
    """45% is read as 0.45. It must be 45 for a model that was fitted to such numbers."""
    means = dict(zip(model.encoding.features, model.alignment.raw_moments()[0].T, strict=True))
    for ours, mean in means.items():
        if model.plausible and np.abs(mean).max() <= 1:
            continue  # It was fitted to fractions, however small those of this batch are.
        if (name := table.find(ours)) and table[name].percent and counts_in_hundreds(mean, table[name].numbers):
            column = replace(table[name], numbers=np.round(100 * table[name].numbers, 12), percent=False)
            line = f"“{name}”: the model counts in per cent, so 45% is 45 after all."
            table = replace(table, columns=table.columns | {name: column}, log=(*table.log, line))
    return table


def with_every_input(model: Model, table: Table) -> Table:
    """Ask about a column that the model needs and the table lacks. The others are added, empty."""
    if absent := [each.column for each in used_inputs(model) if not table.find(each.column)]:
        taken = {table.find(each.column) for each in model.encoding.inputs}
        near = get_close_matches(absent[0], [name for name in table.columns if name not in taken], n=1)
        hint = f" Is {listed(near)} the same as “{absent[0]}”?" if near else ""
        raise QuestionError(
            f"“{table.name}” lacks {listed(absent)}.{hint} Match each to a column, or say that it was not measured.",
            "match",
            '--match COL YOURS or --match COL ""',
        )
    unused = (each.column for each in model.encoding.inputs if not table.find(each.column))
    return replace(table, columns=table.columns | dict.fromkeys(unused, Column.filled(None, table.rows)))
