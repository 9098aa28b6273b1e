"""Find who is one person, so that nobody is in both the training and the test rows.

A way of grouping rows names people if the rows of a group are alike. Its heading is only a hint.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fmlada._utils.typing import Floats, Ints
from fmlada.data.duplicates import Likeness, duplicate_groups, likeness, ranks, spread
from fmlada.intake import names
from fmlada.intake.errors import IntakeError
from fmlada.intake.evidence import columns as screening
from fmlada.intake.evidence.presets import preset_of
from fmlada.intake.evidence.sites import named_site
from fmlada.intake.tables.column import Column
from fmlada.intake.tables.table import SOURCE, Table

_SAMPLE = 6000  # The first rows, and as many others, are enough to judge by.
_MEASUREMENTS, _CANDIDATES = 48, 40
_SURE = 4.0  # Standard errors.
_ALIKE = 0.35  # An intraclass correlation that patients of one hospital seldom reach.
_FEWEST_PEOPLE, _MANY_PEOPLE, _FEW_VISITS = 6, 10, 12
_WORD = r"(?:[^\pL\d]*(?:\d+|\pL+))"
_MOST_WORDS, _MOST_MIDDLE_WORDS = 5, 3


def _part(text: pa.Array, pattern: str) -> pa.Array:
    """What the pattern matches, or its group (?P<id>...) if it has one. With no match, the whole text."""
    try:
        if "(?P<id>" in pattern:
            return pc.coalesce(pc.struct_field(pc.extract_regex(text, pattern), "id"), text)
        return pc.replace_substring_regex(text, f"^.*?({pattern}).*$", r"\1")
    except pa.ArrowInvalid as error:
        raise IntakeError(f"The id's pattern “{pattern}” is no regular expression that can be used: {error}") from None


@dataclass(frozen=True)
class Key:
    """A way to read people's ids. Its fields are those of `Roles`."""

    subject: str
    subject_pattern: str | None = None
    subject_filled: bool = False

    def ids(self, table: Table, rows: Ints) -> Ints:
        """For each of these rows a number, in the order of the ids; -1 if it has none."""
        column = table[self.subject]
        if self.subject_filled:
            rows = np.maximum.accumulate(np.where(column.missing, 0, np.arange(table.rows)))[rows]
        if column.written is None and not self.subject_pattern:
            return pd.factorize(column.numbers[rows], sort=not self.subject_filled)[0]
        if not self.subject_pattern and not self.subject_filled and 2 * len(rows) > table.rows:
            return column.ids.of_row[rows]
        column = column.take(rows)
        if self.subject_pattern:
            column = Column(_part(column.text, self.subject_pattern), column.numbers, column.missing)
        ids = column.ids.of_row
        return pd.factorize(np.where(ids < 0, np.nan, ids))[0] if self.subject_filled else ids


def within(site: Ints, ids: Ints) -> Ints:
    """The same ids, but different at each site."""
    return np.where(ids < 0, -1, (site + 1) * (ids.max() + 1) + ids)


def _count(ids: Ints) -> int:
    return len(pd.unique(ids[ids >= 0]))


def _visits(ids: Ints) -> float:
    """How many rows the group of an average row has."""
    sizes = np.bincount(pd.factorize(ids[ids >= 0])[0])
    return float(sizes @ sizes / max(sizes.sum(), 1))


def _one_of_each(ids: Ints) -> Ints:
    """A row for each id, and every row without one."""
    return np.flatnonzero(~pd.Series(ids).duplicated().to_numpy() | (ids < 0))


@dataclass(frozen=True)
class _Sample:
    """Some rows of a table, with what shows whether two of them are alike."""

    rows: Ints
    site: Ints
    outcome: Floats  # (rows, 1)
    measured: set[str]  # The columns that could be features.
    columns: list[str]  # Those of them that `X` holds.
    X: Floats

    def take(self, some: Ints) -> "_Sample":
        return _Sample(self.rows[some], self.site[some], self.outcome[some], self.measured, self.columns, self.X[some])

    @cached_property
    def severity(self) -> Floats:
        """The first principal component."""
        X = np.nan_to_num(self.X)
        return np.asarray(X @ np.linalg.eigh(X.T @ X)[1][:, -1:].sum(axis=1))

    def without(self, name: str) -> Floats:
        return self.X[:, [column != name for column in self.columns]]


def _values(column: Column, rows: Ints) -> Floats:
    if column.is_numeric:
        return column.numbers[rows]
    return np.where(column.missing[rows], np.nan, column.labels.of_row[rows])


def _sample(table: Table, measurements: list[str], outcome: Column, site: Ints) -> _Sample:
    others = np.random.default_rng(0).permutation(np.arange(_SAMPLE, table.rows))[:_SAMPLE]
    rows = np.append(np.arange(min(_SAMPLE, table.rows)), np.sort(others))
    columns = [measurements[at] for at in spread(len(measurements), _MEASUREMENTS)]
    X = np.array([_values(table[name], rows) for name in columns]).reshape(len(columns), len(rows)).T
    outcomes = ranks(_values(outcome, rows)[:, None])
    return _Sample(rows, site[rows], outcomes, set(measurements), columns, ranks(X, site[rows] + 1))


def _keys(table: Table, name: str, is_id: bool, is_first: bool, rows: Ints) -> Iterator[Key]:
    """A column of words or whole numbers as it is; filled down, if it is often blank; and each part of an id."""
    column = table[name]
    numbers = column.numbers[rows][~column.missing[rows]]
    if not len(numbers):
        return
    if not is_id and column.is_numeric and np.any(numbers % 1 > 0):
        if is_first and len(np.unique(numbers)) > 0.95 * len(numbers):
            yield Key(name, r"^\d+")  # As in 12.1 and 12.2.
        return
    yield Key(name)
    if column.missing.mean() > 0.2 and not column.missing[0] and column.spellings > 0.2 * np.sum(~column.missing):
        yield Key(name, subject_filled=True)
    if is_id or (is_first and column.is_numeric):
        text = column.take(rows).text.drop_null()
        count, length = (int(np.median(each)) for each in (pc.count_substring_regex(text, _WORD), pc.utf8_length(text)))
        for words in range(1, min(count, _MOST_WORDS) + 1):
            yield from (Key(name, pattern) for pattern in (f"^{_WORD}{{{words}}}", f"{_WORD}{{{words}}}$"))
        yield from (Key(name, f"^.{{{length - cut}}}") for cut in (1, 2) if length > cut)
        for before in range(1, min(count - 1, _MOST_WORDS + 1)):  # In the middle, as in V1_P12_L1.
            lengths = range(1, min(count - before, _MOST_MIDDLE_WORDS + 1))
            yield from (Key(name, f"^{_WORD}{{{before}}}(?P<id>{_WORD}{{{words}}})") for words in lengths)


def _groupings(
    table: Table, columns: list[str], ids: Collection[str], leading: list[str], rows: Ints
) -> dict[Key, Ints]:
    """The keys under which enough people come back, each with its ids. Of keys that agree, the plainest is kept."""
    found: dict[Key, Ints] = {}
    for name in columns:
        counts = set()
        for key in _keys(table, name, name in ids, name in leading, rows):
            groups = key.ids(table, rows)
            people, known = _count(groups), np.count_nonzero(groups >= 0)
            if _FEWEST_PEOPLE <= people < known and 2 * known > len(rows) and (people, known) not in counts:
                found[key] = groups
                counts.add((people, known))
    return found


def _sure(found: Likeness) -> float:
    return found.strength if found.z > _SURE else 0


def _in_order_of(values: Floats, groups: Ints) -> Ints:
    """The same groups, numbered by their mean value."""
    codes = pd.factorize(groups)[0]
    means = np.bincount(codes, values) / np.bincount(codes)
    return np.where(groups < 0, -1, np.argsort(np.argsort(means))[codes])


def _strength(table: Table, key: Key, ids: Ints, sample: _Sample, by_outcome: bool) -> float:
    """How alike this key's people are; 0 unless that is beyond chance, and beyond what a site's patients share."""
    best, Z, is_many = 0.0, sample.without(key.subject), _count(ids) >= _MANY_PEOPLE
    for groups in [ids, within(sample.site, ids)] if np.ptp(sample.site) else [ids]:
        if key.subject in sample.measured and len(groups) == table.rows and _count(groups) > 0.8 * len(groups):
            continue  # Chance gives any measurement a few equal values, and so do a few copied rows.
        # Bands of one severity hold alike rows too, but no more alike than those of the next band.
        values = min(_sure(likeness(Z, each)) for each in (groups, _in_order_of(sample.severity, groups)))
        outcomes = _sure(likeness(sample.outcome, groups))
        if max(values, outcomes) < _ALIKE:
            continue
        # A sample of a long table holds few of each group's rows.
        whole = key.ids(table, np.arange(table.rows)) if table.rows > 2 * _SAMPLE else groups
        if _visits(whole) > _FEW_VISITS:
            is_person = is_many and values > (_ALIKE if outcomes > 0.8 else 0.8)
        else:
            is_person = values >= _ALIKE or (by_outcome and is_many and outcomes > 0.7)
        best = max(best, is_person * (values + 0.2 * outcomes))
    return best


def _best(
    table: Table, keys: dict[Key, Ints], hinted: Collection[str], sample: _Sample, by_outcome: bool
) -> Key | None:
    """Of keys that are about as good, a hinted column comes first, then words, then an id as it is written."""
    scores = {}
    for key, ids in keys.items():
        is_cut = (key.subject_pattern or "").startswith("^.")  # In a sorted file, ten ids in a row share an outcome.
        if strength := _strength(table, key, ids, sample, by_outcome and not is_cut):
            is_plain, is_words = key == Key(key.subject), not table[key.subject].is_numeric
            scores[key] = strength + 0.1 * (key.subject in hinted) + 0.05 * is_words + 0.03 * is_plain
    return max(scores, key=scores.__getitem__, default=None)


def _is_measurement(table: Table, key: Key, ids: Ints, sample: _Sample) -> bool:
    """A number that stays the same over visits, such as age, joins strangers whom their other values tell apart."""
    Z, groups = sample.without(key.subject), within(sample.site, ids)
    people = duplicate_groups(Z)
    first = _one_of_each(people)
    strength = likeness(Z, groups).strength
    if strength == 1 and key.subject in sample.measured:  # In exact copies, every column looks like an id.
        return True
    is_coarser = _count(groups) < len(first) and likeness(Z, people).strength > strength + 0.05
    return is_coarser and not _strength(table, key, ids[first], sample.take(first), by_outcome=False)


def _widest(table: Table, key: Key, keys: dict[Key, Ints], hinted: Collection[str], sample: _Sample) -> Key:
    """Replicates of a specimen are the most alike, but the donor's other specimens must stay with them."""
    fine = within(sample.site, keys[key])
    first = _one_of_each(keys[key])
    wider = {
        other: ids[first]
        for other, ids in keys.items()
        if _count(ids) < _count(keys[key]) and _visits(ids[first]) <= _FEW_VISITS
        if _count(within(ids, fine)) <= 1.05 * _count(fine)
    }
    headed = (Key(name) for name in hinted if Key(name) in wider)
    found = _best(table, wider, hinted, sample.take(first), by_outcome=False) or next(headed, None)
    return _widest(table, found, keys, hinted, sample) if found else key


def propose_key(
    table: Table, outcome: str, site: Ints, unfit: dict[str, str], taken: Collection[str | None], only: str | None
) -> Key | None:
    """The key that groups alike rows, or else a column headed as an id. With `only`, a key in that column."""
    free = [name for name in table.columns if name != SOURCE and name not in taken]
    headed = (name for name in names.named(free, names.SUBJECT) if name != named_site(table, ()))
    hinted = [only] if only else [name for name in headed if table[name].spellings > 2]
    if not hinted and preset_of(table).source == "REDCap":  # Its record's id comes first, under any heading.
        hinted = [name for name in free if not name.startswith("column ")][:1]
    # In a wide table, an id is words, or is headed as one, or stands near an edge.
    likely = [name for name in free if name in unfit or not table[name].is_numeric][:_CANDIDATES]
    columns = dict.fromkeys([*hinted, *likely, *free[: _CANDIDATES // 2], *free[-_CANDIDATES // 4 :]])
    tried = [only] if only else [name for name in columns if unfit.get(name) not in ("dates", "visits")]
    ids = {*hinted, *(name for name in tried if unfit.get(name) in (screening.IDS, screening.FREE_TEXT))}

    measurements = [name for name in table.columns if name not in unfit and name != outcome]
    # Numbers in the first column may be ids too, however seldom they repeat, and may hold the visit's number.
    leading = [name for name in free if unfit.get(name) != screening.ROW_NUMBERS][:1]
    sample = _sample(table, measurements, table[outcome], site)
    sample.measured.difference_update(leading)
    keys = _groupings(table, tried, ids, leading, sample.rows)
    key = _best(table, keys, hinted, sample, by_outcome=True)
    if key and (key.subject in ids or not _is_measurement(table, key, keys[key], sample)):
        return _widest(table, key, keys, hinted, sample)
    repeated = [name for name in hinted if table[name].spellings < np.count_nonzero(~table[name].missing)]
    return next((Key(name) for name in (*repeated, *hinted)), None)
