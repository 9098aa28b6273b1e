"""Find the rows that are no records: totals, subtotals, notes, and rows of units or questions under the header.

No word is looked up. A note is a row whose cells do not fit their columns (`misfits.py`). A summary is a row whose
numbers are a statistic of other rows, more closely than chance would make them.
"""

import warnings
from collections.abc import Iterator

import numpy as np

from fmlada.arrays import Bools, Floats, Ints
from fmlada.intake import cells
from fmlada.intake.column import Column
from fmlada.intake.misfits import Misfits, find_misfits, frequency
from fmlada.intake.table import NOTES, Table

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
