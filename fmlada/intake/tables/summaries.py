"""Find the rows that are no records: totals, subtotals, notes, and rows of units or questions under the header.

No word is looked up. A note is a row whose cells do not fit their columns (`misfits.py`). A summary is a row whose
numbers are a statistic of other rows, more closely than chance would make them.
"""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fmlada._utils.typing import Bools, Floats, Ints
from fmlada.intake import names
from fmlada.intake.tables import cells
from fmlada.intake.tables.column import Column
from fmlada.intake.tables.table import NOTES, Table

_FIRST, _LAST = 20, 4  # The columns of a wide table that are examined.
_FOOT = 20  # Rows, at most.


class _Fit(NamedTuple):
    usual: Bools
    foreign: Bools  # A word where the others hold numbers, ids or a few categories.
    strange: Bools  # A number far from the others, or a fraction among a few whole numbers.
    is_id: bool = False


@dataclass(frozen=True)
class Misfits:
    """For each row that was examined."""

    is_note: Bools  # It cannot be a record.
    is_labelled: Bools  # It starts with a word where records have an id or, at the foot, anything else.
    is_outlying: Bools  # Most of its numbers are strange.
    at_foot: Bools  # It is unlike the records, and so is every row below it.
    measured: list[str]  # The columns of numbers, other than ids.
    strange: Bools  # (rows, measured)


def frequency(values: np.ndarray) -> Ints:
    """How often each value occurs."""
    _, of_row, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[of_row]


def _codes(text: pa.Array) -> Ints:
    return text.dictionary_encode().indices.fill_null(-1).to_numpy()


def _fit_of_numbers(heading: str, column: Column, is_first: bool) -> _Fit:
    numbers, is_number = column.numbers, ~np.isnan(column.numbers)
    known, is_whole = np.sort(numbers[is_number]), numbers == np.round(numbers)
    low, high = known[len(known) // 4], known[-1 - len(known) // 4]
    mostly_whole = 3 * is_whole.sum() >= 2 * len(known)
    strange = np.abs(numbers - (low + high) / 2) > max(3.5 * (high - low), 3 * mostly_whole)
    if mostly_whole and high - low <= 3:
        strange |= is_number & ~is_whole
    counts_up = is_first and is_whole.sum() == len(known) >= 10 and (np.diff(numbers[is_number]) > 0).all()
    is_id = bool(counts_up or names.named([heading], names.SUBJECT, names.ID))
    return _Fit(is_number & ~strange, column.words, strange, is_id)


def _fit_of_words(column: Column) -> _Fit:
    text, filled, nothing = column.text, ~column.missing, np.full(len(column.missing), False)
    has_digit = cells.matches(text, r"\d")
    if has_digit.sum() >= 0.6 * filled.sum() and column.spellings > min(10, filled.sum() / 2):  # Ids, or dates.
        shapes = pc.replace_substring_regex(pc.replace_substring_regex(text, r"\pL+", "a"), r"\d+", "9")
        usual = has_digit & ((3 * frequency(_codes(shapes)) > filled.sum()) | cells.matches(text, r"^[\pL\d_./:-]+$"))
        return _Fit(usual, filled & ~usual, nothing, is_id=True)
    repeated = filled & (frequency(_codes(text)) > 1)
    is_free_text = 2 * repeated.sum() < filled.sum()
    return _Fit(nothing, nothing, nothing) if is_free_text else _Fit(repeated, filled & ~repeated, nothing)


def _sentences(columns: Iterable[Column]) -> Bools:
    """The cells that have three words, or a colon, or start with a footnote's mark."""
    return np.array(
        [
            cells.matches(each.text, r" .+ |: |:$|^[*†]") & each.words if each.words.any() else each.words
            for each in columns
        ]
    )


def find_misfits(table: Table, shown: Ints) -> Misfits:
    headings = list(table.columns)
    columns = {name: table[name].take(shown) for name in dict.fromkeys([*headings[:_FIRST], *headings[-_LAST:]])}
    numeric = [name for name, each in columns.items() if np.count_nonzero(~np.isnan(each.numbers)) > each.words.sum()]
    fits = [
        _fit_of_numbers(name, column, name == headings[0]) if name in numeric else _fit_of_words(column)
        for name, column in columns.items()
    ]
    usual, foreign, strange, is_id = map(np.array, zip(*fits, strict=True))
    filled = ~np.array([column.missing for column in columns.values()])
    numbers, is_numeric = np.array([column.numbers for column in columns.values()]), np.isin(list(columns), numeric)
    is_measured = is_numeric & ~is_id

    rows, first = np.arange(len(shown)), filled.argmax(axis=0)
    fitting, foreigners = usual.sum(axis=0), foreign.sum(axis=0)
    starts_oddly, is_thin = foreign[first, rows], 2 * fitting < np.median(fitting)
    has_no_id = starts_oddly & is_id[first]
    is_outlying = 2 * strange[is_measured].sum(axis=0) > filled[is_measured].sum(axis=0)
    is_unlike = starts_oddly | is_thin | is_outlying | (~filled[filled.mean(axis=1) > 0.8]).any(axis=0)
    at_foot = np.logical_and.accumulate(is_unlike[::-1])[::-1] & (rows >= len(rows) - _FOOT)
    after_empty_row = np.diff(table.places.number, prepend=table.places.number[0])[shown] > 1
    is_set_apart = is_outlying | after_empty_row & (after_empty_row.mean() < 0.3)
    is_fraction = numbers % 1 > 0
    has_odd_fraction = is_fraction[is_fraction.mean(axis=1) < 0.1].any(axis=0)

    # Nothing fits: a note, or a row of units. One name among blanks may be a record with nothing measured.
    is_wordy = (foreigners > 1) | has_no_id | foreign[is_numeric].any(axis=0) & (rows < 2)
    is_note = (fitting == 0) & is_thin & (is_wordy | _sentences(columns.values())[first, rows])
    # A label for an id, and words for numbers: `Mean (SD)`.
    is_note |= has_no_id & (foreigners > fitting + 1)
    # A summary at the foot, even if its numbers are out of date.
    is_note |= at_foot & has_no_id & (is_thin | has_odd_fraction)
    is_note |= at_foot & is_thin & is_set_apart & (starts_oddly | (first > 0))
    # The columns' numbers, under their headings.
    is_note[0] |= not is_numeric.all() and np.array_equal(numbers[:_FIRST, 0], np.arange(len(numbers))[:_FIRST] + 1)

    measured = [name for name, keep in zip(columns, is_measured, strict=True) if keep]
    return Misfits(is_note, has_no_id | starts_oddly & at_foot, is_outlying, at_foot, measured, strange[is_measured].T)


_ENDS = 300  # Rows at the top and at the foot. Only if these show something is the middle examined,
_MOST_ROWS = 100_000  # and never in a table that is too long to have been laid out by hand.
_AGREEING = 0.7  # The share of a row's numbers that must equal the statistic.
_IF_LABELLED, _IN_ANY_ROW = 1e-2, 1e-4  # The chances that are small enough: for one row, and over all rows.
_TRIES = 200  # Rows that may prove to be records before the search for subtotals is given up.


class _Search:
    """Goes down the rows that are `shown`. Each may sum up the records since the last summary, or all of them."""

    def __init__(self, table: Table, shown: Ints, misfits: Misfits) -> None:
        self.shown, self.misfits, self.rare = shown, misfits, _IN_ANY_ROW / len(shown)
        self.columns = [table[name].numbers for name in misfits.measured]
        self.is_record = np.full(table.rows, True)
        self.is_record[shown[misfits.is_note]] = False
        self.values = np.array([numbers[shown] for numbers in self.columns]).T
        self.step = np.ones_like(self.values)  # The last digit that each cell shows.
        for digits in range(6):
            self.step[np.round(self.values, digits) != self.values] /= 10
        # A common value proves little by equalling a statistic, and one of a few codes proves nothing.
        times = np.array([frequency(column) for column in self.values.T]).T
        is_code = (1 / times).sum(axis=0) <= min(10, len(shown) / 3)
        self.chance = np.where(is_code & (times > 1), 1, times / len(shown))

    def _chance(self, rows: int | slice, statistics: list[Floats], low: Floats, high: Floats) -> Floats:
        """That the rows' numbers agree with the statistics as well as they do. It is 1 if too few agree.

        `low` and `high` are the extremes of the group that the statistics describe.
        """
        values, step, strange = self.values[rows], self.step[rows], self.misfits.strange[rows]
        is_labelled = self.misfits.is_labelled[rows, None]
        is_coarse = (step == 1) & (np.abs(values) < 10) & ~is_labelled  # Any mean would round to some record's value.
        slack = np.where(is_coarse, 1e-9, step / 2 + 1e-9 * np.abs(values))
        agrees = np.any([np.abs(values - statistic) <= slack for statistic in statistics], axis=0)
        # Rows that are nearly the same are all close to their mean.
        chance = np.clip(2 * step / (high - low), self.chance[rows], 1)
        is_new = (values < low) | (values > high) | ((step < 1) & (low % 1 == 0) & (high % 1 == 0))
        chance = np.where(is_new & strange, _IN_ANY_ROW * self.chance[rows], chance)
        chance = np.where(is_labelled & (values > high), chance / 20, chance)
        enough = agrees.sum(axis=-1) >= _AGREEING * (~np.isnan(values)).sum(axis=-1)
        enough &= (agrees.sum(axis=-1) > 1) | self.misfits.is_labelled[rows] | self.misfits.at_foot[rows]
        return np.where(enough, np.where(agrees, chance, 1).prod(axis=-1), 1)

    def _suspects(self, start: int) -> Iterator[int]:
        """The rows that look odd, and those that equal the running sum, mean or count of the rows from `start`."""
        is_odd, first = self.misfits.is_note | self.misfits.is_labelled | self.misfits.at_foot, start
        while first < len(is_odd):
            stop = min(start + 100 + 10 * (first - start), len(is_odd))  # The next subtotal is usually near.
            above = np.vstack([np.full(len(self.columns), np.nan), self.values[start : stop - 1]])
            total, count = np.nancumsum(above, axis=0), np.cumsum(~np.isnan(above), axis=0)
            extremes = np.fmin.accumulate(above), np.fmax.accumulate(above)
            hits = self._chance(slice(start, stop), [total, total / count, count], *extremes) <= self.rare
            yield from (first + np.flatnonzero((hits | is_odd[start:stop])[first - start :])).tolist()
            first = stop

    def _sums_up(self, row: int, start: int, end: int) -> bool:
        """`start` and `end` enclose the last group of records. A row at the very top may sum up those below."""
        at, is_labelled, at_foot = self.shown[row], self.misfits.is_labelled[row], self.misfits.at_foot[row]
        limit = _IF_LABELLED if is_labelled or (at_foot and row > end) else self.rare
        for first, stop in {
            (self.shown[start], self.shown[end]),
            (0, at) if row > 2 else (at + 1, len(self.is_record)),
        }:
            group = first + np.flatnonzero(self.is_record[first:stop])
            if len(group) < (2 if is_labelled else 4):
                continue
            block = np.array([numbers[group] for numbers in self.columns]).T
            total, count = np.nansum(block, axis=0), np.sum(~np.isnan(block), axis=0)
            kinds = [[total, total / count, count, 100 * total / count]]
            if is_labelled or at_foot:  # An ordinary record may well be a median or a maximum.
                kinds += [[np.nanstd(block, axis=0, ddof=ddof) / by for ddof in (0, 1) for by in (1, count**0.5)]]
                kinds += [[each] for each in np.nanquantile(block, [0, 0.25, 0.5, 0.75, 1], axis=0)]
            extremes = np.fmin.reduce(block), np.fmax.reduce(block)
            if any(self._chance(row, statistics, *extremes) <= limit for statistics in kinds):
                return True
        return False

    def _next_summary(self, start: int) -> int:
        for tries, row in enumerate(self._suspects(start)):
            is_worth_trying = tries < _TRIES or self.misfits.at_foot[row]
            if self.misfits.is_note[row] or (is_worth_trying and self._sums_up(row, start, row)):
                return row
        return len(self.shown)

    def records(self) -> Bools:
        start, rows = 0, len(self.shown)
        while start < rows:
            row = end = self._next_summary(start)
            while row < rows and (row == end or self.misfits.is_note[row] or self._sums_up(row, start, end)):
                self.is_record[self.shown[row]] = False
                row += 1
            start = row
        return self.is_record


def _records(table: Table, shown: Ints) -> Bools:
    misfits = find_misfits(table, shown)
    is_record = ~np.isin(np.arange(table.rows), shown[misfits.is_note])
    if misfits.measured:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # A group may lack a column.
            is_record = _Search(table, shown, misfits).records()
    is_suspect = not is_record.all() or misfits.is_labelled.any() or misfits.is_outlying[-1]
    return _records(table, np.arange(table.rows)) if is_suspect and len(shown) < table.rows <= _MOST_ROWS else is_record


def _comments(column: Column) -> Bools:
    """Lines that start with #, unless that is how the records start."""
    marked = column.words & cells.starts(column.text, "#") if column.words.any() else column.words
    return marked & (2 * marked.sum() < len(marked))


def without_summaries(table: Table) -> Table:
    table = table.take(~_comments(next(iter(table.columns.values()))), NOTES, lost=False)
    if table.rows < 3 or len(table.columns) < 2:
        return table
    rows = np.arange(table.rows)
    return table.take(_records(table, np.union1d(rows[:_ENDS], rows[-_ENDS:])), NOTES, lost=False)
