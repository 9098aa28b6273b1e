"""Make the study that tables and roles describe."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fmlada.arrays import Bools, Floats, Ints
from fmlada.data.stages import study_of_stages
from fmlada.data.study import About, Study
from fmlada.intake import checks, explaining, limits
from fmlada.intake.column import Column
from fmlada.intake.combining import combine
from fmlada.intake.encoding import Encoding, Input
from fmlada.intake.errors import IntakeError, listed
from fmlada.intake.leaks import find_leaks
from fmlada.intake.outcome import class_named, read_outcome, read_sites
from fmlada.intake.proposing import propose_roles
from fmlada.intake.reading import File, read_files
from fmlada.intake.roles import TASK_PER_CLASS, Roles
from fmlada.intake.screening import unfit_columns
from fmlada.intake.table import Table


@dataclass(frozen=True, eq=False)
class Intake:
    """A study, with how it was made."""

    study: Study
    roles: Roles
    encoding: Encoding
    files: tuple[str, ...]
    log: tuple[str, ...]  # Everything changed or left out.
    warnings: tuple[str, ...]
    flagged: tuple[str, ...]  # The features that may give the outcome away.
    set_aside: tuple[str, ...]  # The other columns that may, and so are left out.
    unmatched: dict[str, tuple[str, ...]]  # The ids that a join dropped. They are for the screen, never for an export.
    counts: pd.DataFrame  # A row for each task: its rows, its subjects, and its subjects of each class.
    missingness: pd.Series  # For each feature, the share of the study's rows that lack it.


def _check(roles: Roles) -> None:
    if roles.kind in TASK_PER_CLASS and roles.task:
        raise IntakeError("Stages and classes against the rest make their own tasks. Leave the task column out.")
    if roles.kind == "stages" and roles.control is None:
        raise IntakeError(f"Choose which value of “{roles.outcome}” is the control.")
    if roles.outcome in (roles.task, roles.subject, *roles.features):
        raise IntakeError(f"“{roles.outcome}” is the outcome, so it cannot also be the task, the subject or a feature.")
    if not roles.features:
        raise IntakeError("No column is left to use as a feature. Choose at least one, or check the file's separator.")


def subjects_of(column: Column | None, kept: Bools) -> Ints:
    """People numbered from 0. A row without an id is a person of its own."""
    ids = column.ids.of_row[kept] if column else np.full(kept.sum(), -1)
    return pd.factorize(np.where(ids < 0, -1 - np.arange(len(ids)), ids))[0]


def _inputs(table: Table, roles: Roles) -> tuple[Input, ...]:
    categorical = set(roles.categorical)
    return tuple(
        Input.learn(name, table[name], name in categorical, roles.missing.get(name, ()))
        for name in dict.fromkeys(roles.features)
    )


def _staged(X: Floats, stage: Ints, outcome: Column, roles: Roles, features: Sequence[str], subject: Ints) -> Study:
    control = class_named(str(roles.control), outcome, roles.outcome) if roles.kind == "stages" else None
    stages = np.array(outcome.labels.names, dtype=object)[stage]
    shared = len(stages) if control is None else int((stages == control).sum())
    rows = len(stages) + shared * (len(outcome.labels.names) - (1 if control is None else 2))
    limits.CELLS.check(rows * len(features), "The study, with shared rows copied into each task,")
    return study_of_stages(X, stages.tolist(), features=features, control=control, subject=subject)


def build(tables: Sequence[Table], roles: Roles) -> Intake:
    _check(roles)
    table = combine(tables, roles.tables, roles.join)
    outcome, sites = table.read(roles.outcome, roles.missing), read_sites(table, roles)
    y, classes = read_outcome(outcome, roles)
    kept = ~np.isnan(y) & (sites.of_row >= 0)
    if not kept.any() or np.ptp(y[kept]) == 0:
        raise IntakeError(
            f"The outcome “{roles.outcome}” is the same in every usable row, so nothing can be learnt. "
            "Choose another outcome, positive class or cut-off."
        )
    present, task = np.unique(sites.of_row[kept], return_inverse=True)
    limits.TASKS.check(len(present), f"“{roles.task}”")
    encoding = Encoding(_inputs(table, roles), tuple(sites.names[at] for at in present), roles.task)
    features = encoding.features
    limits.FEATURES.check(len(features), "The study")
    task_count = len(outcome.labels.names) if roles.kind in TASK_PER_CLASS else len(present)
    limits.WEIGHTS.check(len(features) * task_count, "The model")
    if len(set(features)) < len(features):
        clashes = pd.Index(features)[pd.Index(features).duplicated()]
        raise IntakeError(f"Two features would be called {listed(clashes)}. Rename or leave out one of their columns.")

    used = {roles.outcome, roles.task, roles.subject, *roles.features}
    others = [name for name in table.columns if name not in used]
    unfit = unfit_columns(table, others)
    leaks = find_leaks(table, roles, [*roles.features, *(name for name in others if name not in unfit)])
    reasons = {name: unfit.get(name, "may give the outcome away" if name in leaks else "not chosen") for name in others}

    (X, unread), y = encoding.matrix(table, kept), y[kept]
    subject = subjects_of(table[roles.subject] if roles.subject else None, kept)
    if roles.kind in TASK_PER_CLASS:
        study = _staged(X, y.astype(int), outcome, roles, features, subject)
    else:
        study = Study(X, y, task, subject, features, encoding.tasks, classes)
    about = About("Your study", explaining.description(study, roles), listed(table.files, most=4), simulated=False)
    study, encoding = replace(study, about=about), replace(encoding, tasks=study.tasks)

    log = (
        *table.log,
        *explaining.left_out(table, reasons),
        *explaining.dropped_rows(np.flatnonzero(~kept), sites, roles),
        *explaining.recoded(table, roles, encoding),
        *explaining.grouping(subject, roles),
        *checks.constant_features(study),
    )
    warnings = (
        *explaining.leak_warnings(leaks, used),
        *explaining.unused_tables(tables, roles),
        *checks.shared_ids(study),
        *unread,
        *checks.weak_tasks(study),
    )
    return Intake(
        study,
        roles,
        encoding,
        table.files,
        log,
        warnings,
        flagged=tuple(name for name in leaks if name in used),
        set_aside=tuple(name for name in leaks if name not in used),
        unmatched=table.unmatched,
        counts=checks.counts(study),
        missingness=pd.Series(np.count_nonzero(np.isnan(study.X), axis=0) / len(study.X), index=list(features)),
    )


def load(files: Iterable[File], **given: Any) -> Intake:
    """Read files, propose the fields of `Roles` that are not given, and build the study."""
    tables = read_files(files, given.get("decimal"))
    return build(tables, propose_roles(tables, **given))
