"""Find the columns that may give the outcome away: copies of it, its consequences, and the scores that define it."""

from collections.abc import Iterator, Sequence

import numpy as np

from fmlada.arrays import Bools, Floats, Ints
from fmlada.data.study import rows_of_each
from fmlada.intake import limits, names
from fmlada.intake.column import Column
from fmlada.intake.errors import IntakeError
from fmlada.intake.outcome import class_named, read_outcome, read_sites
from fmlada.intake.roles import TASK_PER_CLASS, Roles
from fmlada.intake.strength import ENOUGH, reaches, with_codes_as_means
from fmlada.intake.table import Table

_GIVES_AWAY, _GAPS_GIVE_AWAY = 0.98, 0.85  # An AUC or a correlation.
_SAMPLE, _SAMPLE_OF_A_TASK = 4000, 1000  # Rows enough to see a leak.
_CELLS_AT_A_TIME = 4_000_000
_ROWS_A_VALUE = 4  # With fewer, on average, every value could have one outcome by chance.
_FEWEST_IN_MINORITY = 10
_WAYS = (
    "each value always has the same outcome",
    "alone, it predicts almost perfectly",
    "missing far more often for one outcome",
)


def _contrasts(table: Table, roles: Roles, y: Floats) -> Iterator[tuple[Ints, Floats]]:
    """Some rows with their outcomes: of the whole study, and then of each task."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(y)))
    if roles.kind in TASK_PER_CLASS:
        outcome, control = table.read(roles.outcome, roles.missing), -1
        if roles.kind == "stages":
            control = outcome.labels.names.index(class_named(str(roles.control), outcome, roles.outcome))
        yield rows[:_SAMPLE], np.where(y[rows[:_SAMPLE]] == control, -1.0, 1.0)
        for stage in set(range(len(outcome.labels.names))) - {control}:
            some = (rows if control < 0 else rows[np.isin(y[rows], [stage, control])])[:_SAMPLE]
            yield some, np.where(y[some] == stage, 1.0, -1.0)
        return
    yield rows[:_SAMPLE], y[rows[:_SAMPLE]]
    sites = read_sites(table, roles)
    limits.TASKS.check(len(np.unique(sites.of_row[rows])) - 1, "The study")
    for places in rows_of_each(sites.of_row[rows] + 1, len(sites.names) + 1)[1:] if roles.task else ():
        if len(some := rows[places[:_SAMPLE_OF_A_TASK]]):
            yield some, y[some]


def _as_numbers(column: Column, categorical: bool, rows: Ints) -> Floats:
    if column.is_numeric and not categorical:
        return column.numbers[rows]
    return np.where(column.missing[rows], np.nan, column.labels.of_row[rows])


def _settled(values: Floats | Ints, y: Floats) -> Bools:
    """For each row of `values`: whether it has few different values, and equal ones have equal outcomes."""
    order = np.argsort(values, axis=1)
    steps = np.diff(np.take_along_axis(values, order, axis=1), axis=1)
    clashes = (steps == 0) & (np.diff(y[order], axis=1) != 0)
    return ~clashes.any(axis=1) & ((steps > 0).sum(axis=1) < min(limits.CATEGORIES.most, len(y) / _ROWS_A_VALUE))


def _restates(column: Column, y: Floats) -> bool:
    """On all rows: whether it is the outcome in other words, such as the grade behind a yes-or-no diagnosis."""
    known = np.flatnonzero(~np.isnan(y) & ~column.missing)
    minority = len(known) - np.unique(y[known], return_counts=True)[1].max(initial=0)
    return minority >= _FEWEST_IN_MINORITY and bool(_settled(column.labels.of_row[None, known], y[known])[0])


def _telling(values: Floats, y: Floats, continuous: bool) -> Bools:
    """(2, columns): whether each one's values, and whether its gaps, tell the outcome of these rows."""
    gaps = np.isnan(values)
    by_gaps = np.count_nonzero(gaps, axis=1) > 0
    by_gaps[by_gaps.copy()] = reaches(gaps[by_gaps].astype(float), y, _GAPS_GIVE_AWAY, continuous)
    return np.array([reaches(with_codes_as_means(values, y), y, _GIVES_AWAY, continuous), by_gaps])


def find_leaks(table: Table, roles: Roles, among: Sequence[str]) -> dict[str, str]:
    """Those of these columns that may give the outcome away, each with how."""
    try:
        y, _ = read_outcome(table.read(roles.outcome, roles.missing), roles)
        contrasts = list(_contrasts(table, roles, y))
    except IntakeError:  # Building the study will say what is wrong.
        return {}
    rows, continuous = np.concatenate([rows for rows, _ in contrasts]), roles.kind == "continuous"
    ends, categorical = np.cumsum([len(rows) for rows, _ in contrasts]), set(roles.categorical)
    found: dict[str, str] = {}
    step = max(_CELLS_AT_A_TIME // max(len(rows), 1), 1)
    for start in range(0, len(among) if ends[0] >= 2 * ENOUGH else 0, step):
        some = among[start : start + step]
        values = np.array([_as_numbers(table.read(name, roles.missing), name in categorical, rows) for name in some])
        parts = np.split(values, ends[:-1], axis=1)
        whole, *tasks = (_telling(part, ys, continuous) for part, (_, ys) in zip(parts, contrasts, strict=True))
        # One task may well have a perfect marker; a leak shows in most of them, or in all the rows together.
        telling = whole | (2 * np.sum(tasks, axis=0) > len(tasks))
        restating = _settled(parts[0], y[rows[: ends[0]]]) & (not continuous)
        for at in np.flatnonzero(restating).tolist():
            restating[at] = _restates(table.read(some[at], roles.missing), y)
        ways = np.vstack([restating, telling])
        found |= {some[at]: _WAYS[ways[:, at].argmax()] for at in np.flatnonzero(ways.any(axis=0)).tolist()}
    preset = names.preset_of(table)
    if roles.outcome == table.find(preset.roles.get("outcome", "")) or names.named([roles.outcome], names.DIAGNOSIS):
        found |= dict.fromkeys(names.named(among, preset.diagnostic), f"used by {preset.source} to make the diagnosis")
    return found
