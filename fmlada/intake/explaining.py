"""Put into words what building a study did. No line quotes a person's row or id."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from fmlada.arrays import Ints
from fmlada.data.study import Study
from fmlada.intake import names
from fmlada.intake.column import Labels
from fmlada.intake.encoding import Encoding
from fmlada.intake.errors import counted, listed
from fmlada.intake.roles import KINDS, Roles
from fmlada.intake.table import SOURCE, Table


def _by_reason(reasons: dict[str, str]) -> dict[str, list[str]]:
    columns = defaultdict(list)
    for name, reason in reasons.items():
        columns[reason].append(name)
    return columns


def description(study: Study, roles: Roles) -> str:
    if study.stages:
        return f"{KINDS[roles.kind]}, from “{roles.outcome}”."
    aim = f"Tells “{study.classes[1]}” from “{study.classes[0]}”" if study.classes else f"Predicts “{roles.outcome}”"
    each = "file or sheet" if roles.task == SOURCE else f"“{roles.task}”"
    return f"{aim}, with a task for each {each}." if roles.task else f"{aim}."


def size(study: Study, separator: str) -> str:
    sizes = {"subject": study.subject_count, "feature": len(study.features), "task": len(study.tasks)}
    return separator.join(counted(count, noun) for noun, count in sizes.items())


def left_out(table: Table, reasons: dict[str, str]) -> Iterator[str]:
    if source := names.preset_of(table).source:
        yield f"Recognised the columns of {source}."
    for reason, columns in _by_reason(reasons).items():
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
        if not column.is_numeric and len(column.text.filter(~column.missing).unique()) > len(column.labels.names):
            yield f"“{name}”: merged labels that differ only in letter case or spaces."


def grouping(subject: Ints, roles: Roles) -> Iterator[str]:
    people = int(subject.max()) + 1
    if people < len(subject):
        yield f"Grouped {len(subject):,} rows into {counted(people, 'subject')} by “{roles.subject}”, for the folds."


def unused_tables(tables: Sequence[Table], roles: Roles) -> Iterator[str]:
    """A warning, as one of them may be a site whose headings differ. A few lines of notes need none."""
    if left := [table.name for table in tables if table.name not in (roles.tables or [table.name]) and table.rows > 10]:
        yield f"The rows of {listed(left)} are not in the study."


def leak_warnings(leaks: dict[str, str], features: Collection[str | None]) -> Iterator[str]:
    """Those left out are warned of too, since no test can tell a leak from a true and very strong marker."""
    for verdict, in_use in (
        ("In use, but may give the outcome away", True),
        ("Left out, as it may give the outcome away", False),
    ):
        for how, columns in _by_reason(
            {name: how for name, how in leaks.items() if (name in features) == in_use}
        ).items():
            yield f"{verdict} ({how}): {listed(columns, most=20)}."
