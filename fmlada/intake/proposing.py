"""Propose the roles that the user has not given."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from fmlada.intake import limits, names, screening
from fmlada.intake.arranging import propose_arrangement
from fmlada.intake.cells import DASHES
from fmlada.intake.column import Column, fold
from fmlada.intake.combining import combine
from fmlada.intake.leaks import find_leaks
from fmlada.intake.roles import TASK_PER_CLASS, Roles
from fmlada.intake.table import SOURCE, Table

_FEW = 10  # An outcome with more different numbers than this is taken as continuous.


def _outcome(table: Table, taken: set[str | None], unfit: dict[str, str]) -> str:
    free = [name for name in table.columns if name not in taken and name not in unfit] or list(table.columns)
    called_so = names.named(free, *names.OUTCOME)
    two_words = [name for name in free if not table[name].is_numeric and _two_known_classes(table[name])]
    return (called_so or two_words[::-1] or free[::-1])[0]


def _two_known_classes(column: Column) -> bool:
    labels = column.labels.names
    return len(labels) == 2 and bool(names.named(labels, names.CONTROL))


def _task(table: Table, taken: set[str | None]) -> str | None:
    candidates = [*names.named(table.columns, *names.TASK), *filter(table.find, [SOURCE])]
    return next((name for name in candidates if name not in taken and 1 < table[name].spellings < table.rows), None)


def _kind(outcome: Column, has_task: bool, task_is_firm: bool) -> str:
    if outcome.is_numeric and outcome.spellings > 5 * _FEW:
        return "continuous"
    labels = outcome.labels.names
    if len(labels) <= 2:
        return "classes"
    if outcome.is_numeric:
        if len(labels) > _FEW:
            return "continuous"
        return "cutoff" if has_task or labels[0] == "0" else "rest"
    if names.named(labels, names.CONTROL):
        return "classes" if has_task else "stages"
    return "classes" if task_is_firm else "rest"


def _positive(labels: Sequence[str]) -> tuple[str, ...]:
    """Empty if there are several classes and nothing says which are meant, or if one may be a misspelt control."""
    if controls := names.named(labels, names.CONTROL) or [label for label in labels if label in DASHES]:
        others = tuple(label for label in labels if label not in controls)
        misspelt = (get_close_matches(fold(label), list(map(fold, controls)), cutoff=0.8) for label in others)
        return () if len(others) > 1 and any(misspelt) else others
    if len(labels) != 2:
        return ()
    having = [label for label in labels if label not in names.named(labels, names.LACKING)]
    return tuple(names.named(labels, names.POSITIVE) or (having if len(having) == 1 else labels[1:]))


def _cutoff(outcome: Column) -> float:
    """Any grade above 0 for an outcome of a few grades from 0, and otherwise the median."""
    numbers = outcome.numbers[~np.isnan(outcome.numbers)]
    grades = np.unique(numbers)
    if len(grades) < 2:
        return 1.0
    return float(grades[1] if grades[0] == 0 and len(grades) <= _FEW else max(np.median(numbers), grades[1]))


def _meaning(outcome: Column, roles: dict[str, Any], task_is_firm: bool) -> dict[str, Any]:
    """How the outcome is read: its kind, and the one setting that this kind needs."""
    implied = {"positive": "classes", "cutoff": "cutoff", "control": "stages"}
    kind = roles.get("kind") or next((kind for key, kind in implied.items() if roles.get(key) not in (None, ())), None)
    kind = kind or _kind(outcome, roles["task"] is not None, task_is_firm)
    labels = outcome.labels.names if kind in ("classes", "stages") and outcome.spellings <= limits.TASKS.most else ()
    if kind == "classes":
        return {"kind": kind, "positive": _positive(labels)}
    if kind == "stages":
        return {"kind": kind, "control": next(iter([*names.named(labels, names.CONTROL), *labels]), None)}
    return {"kind": kind, "cutoff": _cutoff(outcome)} if kind == "cutoff" else {"kind": kind}


def _features(table: Table, roles: Roles, named: Sequence[str]) -> tuple[str, ...]:
    """Without those that may give the outcome away, unless the user named them or there are no others."""
    leaks = find_leaks(table, roles, roles.features).keys() - set(named)
    return tuple(name for name in roles.features if name not in leaks) or roles.features


def propose_roles(
    tables: Sequence[Table],
    /,
    *,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    guess_missing: bool = True,
    **given: Any,
) -> Roles:
    """Roles for these tables. Give any field of `Roles` to fix it; `task=None` means no task column.

    `include` adds columns to the features, and `exclude` takes them out.
    `missing` is merged with the proposal column by column, so `{"age": ()}` withdraws the codes proposed for age.
    """
    given = {key: tuple(value) if isinstance(value, list) else value for key, value in given.items()}
    use, join = propose_arrangement(tables, given.get("tables", ()), given.get("join"))
    table = combine(tables, use, join)
    preset, unfit = names.preset_of(table), screening.unfit_columns(table, table.columns)

    known = {role: name for role, name in preset.roles.items() if name not in given.values()}
    roles: dict[str, Any] = known | given | {"tables": use, "join": join}
    roles |= {role: table.require(roles[role]) for role in ("outcome", "task", "subject") if roles.get(role)}
    if not roles.get("outcome"):
        roles["outcome"] = _outcome(table, {roles.get("task"), roles.get("subject")}, unfit)
    if "task" not in roles:
        roles["task"] = None if preset.source == "ADNI" else _task(table, {roles["outcome"], roles.get("subject")})
    if "subject" not in roles:
        roles["subject"] = screening.subject_column(table, {roles["outcome"], roles["task"]})

    codes = {table.require(name): tuple(values) for name, values in given.get("missing", {}).items()}
    if guess_missing:
        named = [*given.get("positive", ()), given.get("control")]
        codes = screening.missing_codes(table, roles["outcome"], [fold(str(value)) for value in named]) | codes
    roles["missing"] = {name: values for name, values in codes.items() if values}
    outcome = table.read(roles["outcome"], roles["missing"])
    roles = _meaning(outcome, roles, task_is_firm=bool(given.get("task"))) | roles
    is_presets_outcome = roles["outcome"] == table.find(preset.roles.get("outcome", ""))
    if preset.positive and is_presets_outcome and roles["kind"] == "classes" and "positive" not in given:
        roles["positive"] = preset.positive

    taken = {roles["outcome"], roles["task"], roles["subject"], *map(table.find, join)}
    include, unwanted = [table.require(name) for name in include], set(map(table.require, exclude))
    usable = (name for name in table.columns if name not in taken and (name not in unfit or name in include))
    features = dict.fromkeys([*map(table.require, given.get("features", usable)), *include])
    roles["features"] = tuple(name for name in features if name not in unwanted)
    roles["categorical"] = tuple(map(table.require, roles.get("categorical", ())))
    if roles["kind"] in TASK_PER_CLASS and "task" not in given:
        roles["task"] = None
    proposed = Roles(**roles)
    return proposed if "features" in given else replace(proposed, features=_features(table, proposed, include))
