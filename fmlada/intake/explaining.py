"""Put into words and counts what building a study did. No line quotes a person's row or id."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from fmlada.arrays import Ints
from fmlada.data.study import Study
from fmlada.intake import names
from fmlada.intake.column import Labels
from fmlada.intake.encoding import Encoding
from fmlada.intake.errors import counted, listed
from fmlada.intake.restating import restating_columns
from fmlada.intake.roles import KINDS, Roles
from fmlada.intake.screening import unfit_columns
from fmlada.intake.table import Table


def _by_reason(reasons: dict[str, str]) -> dict[str, list[str]]:
    columns = defaultdict(list)
    for name, reason in reasons.items():
        columns[reason].append(name)
    return columns


def description(study: Study, roles: Roles) -> str:
    if study.stages:
        return f"{KINDS[roles.kind]}, from “{roles.outcome}”."
    aim = f"Tells “{study.classes[1]}” from “{study.classes[0]}”" if study.classes else f"Predicts “{roles.outcome}”"
    return f"{aim}, with a task for each “{roles.task}”." if roles.task else f"{aim}."


def left_out(table: Table, roles: Roles) -> Iterator[str]:
    if source := names.preset_of(table).source:
        yield f"Recognised the columns of {source}."
    used = {roles.outcome, roles.task, roles.subject, *roles.features}
    others = [name for name in table.columns if name not in used]
    unfit = unfit_columns(table, others)
    for reason, columns in _by_reason({name: unfit.get(name, "not chosen") for name in others}).items():
        yield f"Left out ({reason}): {listed(columns, most=20)}."


def dropped_rows(rows: Ints, sites: Labels, roles: Roles) -> Iterator[str]:
    for site, count in zip(*np.unique(sites.of_row[rows], return_counts=True), strict=True):
        where = f" from “{sites.names[site]}”" if roles.task and site >= 0 else ""
        yield f"Dropped {counted(count, 'row')}{where} with no usable “{roles.task if site < 0 else roles.outcome}”."


def recoded(table: Table, roles: Roles, encoding: Encoding) -> Iterator[str]:
    used = {roles.outcome, roles.task, *roles.features}
    cells = {
        name: int(table[name].without(codes).missing.sum() - table[name].missing.sum())
        for name, codes in roles.missing.items()
        if name in used
    }
    for codes, columns in _by_reason({name: listed(roles.missing[name]) for name in cells if cells[name]}).items():
        total = sum(cells[name] for name in columns)
        yield f"Read {codes} as missing in {counted(total, 'cell')} of {listed(columns)}."
    categorical = [each for each in encoding.inputs if each.categories]
    for each in categorical:
        yield f"Encoded “{each.column}” as {listed(each.features)}."
    for name in filter(None, [roles.task, roles.outcome, *(each.column for each in categorical)]):
        column = table[name]
        if not column.is_numeric and len(set(column.text.filter(~column.missing).unique())) > len(column.labels.names):
            yield f"“{name}”: merged labels that differ only in letter case or spaces."


def grouping(subject: Ints, roles: Roles) -> Iterator[str]:
    people = int(subject.max()) + 1
    if people < len(subject):
        yield f"Grouped {len(subject):,} rows into {counted(people, 'subject')} by “{roles.subject}”, for the folds."


def diagnostic_scores(table: Table, roles: Roles) -> dict[str, str]:
    preset = names.preset_of(table)
    scores = names.named(roles.features, preset.diagnostic) if preset.source else []
    return dict.fromkeys(scores, f"Used by {preset.source} to make the diagnosis")


def restated(table: Table, roles: Roles) -> Iterator[str]:
    """A warning, since a column left out for this reason might be a real and perfect marker."""
    unused = set(table.columns) - {roles.outcome, roles.task, roles.subject, *roles.features}
    if found := restating_columns(table, roles, [name for name in table.columns if name in unused]):
        yield f"Each value always has the same outcome, so it gives it away and is left out: {listed(found)}."


def flag_warnings(flags: dict[str, str]) -> Iterator[str]:
    for how, columns in _by_reason(flags).items():
        yield f"{how}, so may give it away: {listed(columns)}."


def counts(study: Study) -> pd.DataFrame:
    rows = study.task_rows()
    columns = [[len(each) for each in rows], [len(np.unique(study.subject[each])) for each in rows]]
    headings = ["Rows", "Subjects"]
    if study.classes:
        columns += study.class_counts().T.tolist()
        headings += [f"{name} ({sign})" for name, sign in zip(study.classes, "−+", strict=True)]
    return pd.DataFrame(dict(zip(headings, columns, strict=True)), index=pd.Index(study.tasks, name="Task"))
