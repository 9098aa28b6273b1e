"""Find the column that says where each row is from. Left among the features, it would predict each site's case mix."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from fmlada._utils.typing import Floats, Ints
from fmlada.data.duplicates import spread
from fmlada.intake import limits, names
from fmlada.intake.errors import QuestionError
from fmlada.intake.evidence import columns as screening
from fmlada.intake.evidence.strength import explained, squared_correlation
from fmlada.intake.roles import TASK_PER_CLASS, Roles
from fmlada.intake.tables.column import Column, Labels
from fmlada.intake.tables.table import SOURCE, Table

_FEWEST_ROWS = 8  # Of a site, on average, if its heading does not say that it is one.
_MOST_VISITS = 15
_SAMPLE, _FIRST_COLUMNS = 2000, 50


def read_sites(table: Table, roles: Roles) -> Labels:
    return table.read(roles.task, roles.missing).ids if roles.task else Labels(("All rows",), np.zeros(table.rows, int))


def _divides(column: Column, rows_each: float) -> bool:
    return 1 < column.spellings < len(column.missing) / rows_each


def named_site(table: Table, taken: Collection[str | None]) -> str | None:
    """By its heading, or the file or sheet. `study_id` may name trials or people, and its rows tell which."""
    headed = [*names.named(table.columns, *names.TASK), *filter(table.find, [SOURCE])]
    may_be_people = names.named(headed, names.SUBJECT)
    fits = (name for name in headed if _divides(table[name], _MOST_VISITS if name in may_be_people else 1))
    return next((name for name in fits if name not in taken), None)


def _begins_ids(column: Column, ids: Column) -> bool:
    """Whether each of its values has a prefix of its own among the ids, as Leeds has in LDS-001."""
    rows = spread(len(column.missing), _SAMPLE)
    prefixes = pd.Series(ids.take(rows).text.to_pylist(), dtype=str).str.extract(r"^([^\W\d_]+|\d+)")[0]
    pairs = pd.DataFrame({"prefix": prefixes, "site": column.labels.of_row[rows]}).dropna().drop_duplicates()
    return len(pairs) > 2 and pairs.prefix.is_unique and pairs.site.is_unique


def propose_task(table: Table, taken: Collection[str | None], unfit: dict[str, str], outcome: Column) -> str | None:
    """By its heading; or because its values are names of hospitals, or go with the beginnings of the ids."""
    if named := named_site(table, taken):
        return named
    worded = [name for name, column in table.columns.items() if not column.is_numeric]
    ids = [table[name] for name in worded if unfit.get(name) in (screening.IDS, screening.FREE_TEXT)][:3]
    for name in [name for name in worded if name not in taken and name not in unfit][:_FIRST_COLUMNS]:
        column, labels = table[name], table[name].labels.names
        if not _divides(column, _FEWEST_ROWS) or names.named([name], names.TRAIT):
            continue
        places = [label for label in names.named(labels, names.PLACE) if not names.SITE.search(names.spaced(label))]
        if 2 * len(places) > len(labels):
            return name
        if any(_begins_ids(column, each) for each in ids) and not _fixes(column, outcome):
            return name
    return None


def _fixes(column: Column, outcome: Column) -> bool:
    pairs = pd.DataFrame({"value": column.labels.of_row, "outcome": outcome.labels.of_row})[~outcome.missing]
    return bool(pairs.drop_duplicates().value.is_unique)


def _comes_in_blocks(codes: Ints) -> bool:
    """As in a file that was pasted together from each site's own."""
    return bool(np.count_nonzero(np.diff(codes)) < 1.2 * len(np.unique(codes)))


def _doubt(column: Column, rows: Ints, y: Floats, others: Floats) -> str | None:
    """Why this column may be the site, if it would also move the result. `others` holds the other features."""
    values = column.numbers[rows] if column.is_numeric else column.labels.of_row[rows]
    codes, levels = pd.factorize(values, use_na_sentinel=False)
    if not 1 + column.is_numeric < len(levels) <= min(limits.CATEGORIES.most, len(rows) / _FEWEST_ROWS):
        return None
    share = explained(codes, y)
    if column.is_numeric:  # Sites' numbers are in no order, unlike doses.
        share -= squared_correlation(column.numbers[None, rows], y)[0]
    if _comes_in_blocks(codes):
        return "its rows come in blocks" if share > (0.05 if len(levels) > 2 else 0.15) else None
    if column.is_numeric or len(levels) == 2 or share < 0.15:
        return None
    rivals = squared_correlation(others.T, y)
    by_chance = (6 + 2 * np.log(len(rivals))) / len(y)
    return "no other column predicts it" if rivals.max() < max(share / 4, by_chance) else None


def check_no_site_among_features(
    table: Table, roles: Roles, rows: Ints, subject: Ints, X: Floats, y: Floats, columns: Sequence[str]
) -> None:
    """Ask if a study of one task seems to have its sites among the features. `X` holds these `rows` and `columns`."""
    if roles.task or "task" not in roles.guessed or roles.kind in TASK_PER_CLASS or len(roles.features) < 2:
        return
    people = np.unique(subject, return_index=True)[1]
    people, some = people[spread(len(people), _SAMPLE)], spread(X.shape[1], 500)
    others = X[np.ix_(people, some)]
    for name in roles.features[:_FIRST_COLUMNS]:
        if name in roles.categorical or names.named([name], names.TRAIT):
            continue
        rivals = others[:, np.array(columns)[some] != name]
        if doubt := _doubt(table.read(name, roles.missing), rows[people], y[people], rivals):
            raise QuestionError(
                f"Is “{name}” the site? The outcome differs by it, and {doubt}. A site among the features inflates "
                "every score. Make it the task, or list it among the categories to keep it as a feature.",
                "task",
                "--task COL, or --no-task if it is no site",
            )
