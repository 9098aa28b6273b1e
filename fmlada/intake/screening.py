"""Tell measurements from ids, dates and free text, and find the codes that stand for missing."""

from collections.abc import Collection, Iterable

import numpy as np

from fmlada.arrays import Floats
from fmlada.intake import limits, names
from fmlada.intake.cells import matches
from fmlada.intake.column import Column, fold
from fmlada.intake.table import SOURCE, Table

_SAMPLE = 1000
_DATE = r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{2,4})([ T].*)?$"
_SERIALS = (25_569, 55_000)  # From 1970 to 2050.
_LOW_CODES, _HIGH_CODES = (-9999, -999, -99), (999, 9999, 99999)


def _mostly(column: Column, pattern: str) -> bool:
    cells = column.text.take(np.flatnonzero(~column.missing)[:_SAMPLE])
    return bool(matches(cells, pattern).sum() > 0.8 * len(cells))


def _are_dates(name: str, numbers: Floats) -> bool:
    """As in 20200131; or, under a heading that hints at it, a spreadsheet's count of days from 1900."""
    if 19_000_101 <= numbers[0] <= 20_991_231:
        month, day = np.divmod(numbers % 10_000, 100)
        return bool(np.isin(month, range(1, 13)).all() and np.isin(day, range(1, 32)).all() and numbers.max() < 2.1e7)
    return bool(_SERIALS[0] < numbers.min() <= numbers.max() < _SERIALS[1] and names.named([name], names.DAY))


def _unfit_content(name: str, column: Column) -> str | None:
    present = len(column.missing) - np.count_nonzero(column.missing)
    if not present:
        return "empty"
    if column.is_numeric:
        first = column.numbers[: 100 * _SAMPLE]
        known = first[~np.isnan(first)]
        if len(known) and known[0] > _SERIALS[0] and _are_dates(name, known):
            return "dates"
        # A join leaves gaps in the count, and a stack starts it again.
        counts_rows = present > 20 and np.count_nonzero(first[1:] - first[:-1] == 1) > 0.8 * (len(first) - 1)
        return "row numbers" if counts_rows and column.spellings > 20 else None
    if _mostly(column, _DATE):
        return "dates"
    too_many = column.spellings > 5 * limits.CATEGORIES.most
    if too_many or len(column.labels.names) > min(limits.CATEGORIES.most, max(5, present / 2)):
        return "ids or free text"
    return None


def unfit_columns(table: Table, among: Iterable[str]) -> dict[str, str]:
    """The columns that are no features unless the user says so, each with what it holds."""
    preset = names.preset_of(table)
    by_name = {
        "ids": [names.SUBJECT, names.ID],
        "visits": [names.VISIT],
        "dates": [names.DATE],
        "personal details or notes": [names.PERSONAL],
        f"{preset.source} bookkeeping or copies": [preset.bookkeeping],
    }
    unfit = {SOURCE: "the names of the tables"} if SOURCE in table.columns else {}
    unfit |= {name: "ids" for name in table.columns if names.FREESURFER_ID.fullmatch(name)}
    for name in among:
        words = names.spaced(name)
        reasons = (reason for reason, patterns in by_name.items() if any(each.search(words) for each in patterns))
        if name not in unfit and (reason := next(reasons, None) or _unfit_content(name, table[name])):
            unfit[name] = reason
    return unfit


def subject_column(table: Table, taken: set[str | None]) -> str | None:
    """The column that says whose row it is, preferring one in which people come back."""
    if names.preset_of(table).source == "REDCap":
        return next(name for name in table.columns if name != SOURCE)
    called_so = names.named(table.columns, names.SUBJECT)
    coded = [
        name
        for name, column in table.columns.items()
        if not column.is_numeric and 20 < column.spellings <= 0.75 * np.count_nonzero(~column.missing)
        if column.missing.mean() < 0.1 and _mostly(column, r"^\S*\d\S*$") and not _mostly(column, _DATE)
    ]
    candidates = [name for name in (*called_so, *coded) if name not in taken and table[name].spellings > 2]
    repeated = [name for name in candidates if table[name].spellings < np.count_nonzero(~table[name].missing)]
    return next(iter(repeated or candidates), None)


def missing_codes(table: Table, outcome: str, meant: Collection[str]) -> dict[str, tuple[str, ...]]:
    """For each column, the usual codes for missing that lie far outside its other values.

    An outcome such as `unknown` is missing too, unless it is `meant`, or its rows would count as cases or controls.
    """
    negative = (*_LOW_CODES, *names.preset_of(table).missing)
    found = {}
    for name, column in table.columns.items():
        low, high = np.fmin.reduce(column.numbers), np.fmax.reduce(column.numbers)
        codes: list[float] = []
        if low in negative or high in _HIGH_CODES:
            others = column.numbers[~np.isin(column.numbers, [*negative, *_HIGH_CODES])]
            least, most = np.fmin.reduce(others, initial=0), np.fmax.reduce(others, initial=0)
            outside = [code for code in negative if code < 5 * least] + [c for c in _HIGH_CODES if c > 5 * most]
            codes = [code for code in outside if code in column.numbers]
        if low == 0 and name.startswith(("lh_", "rh_")) and name.endswith("_thickness"):
            codes.append(0)  # FreeSurfer's way of saying that it found no such region.
        if codes:
            found[name] = tuple(f"{code:g}" for code in codes)
    few_words = not table[outcome].is_numeric and table[outcome].spellings <= limits.TASKS.most
    labels = [label for label in table[outcome].labels.names if fold(label) not in meant] if few_words else []
    if unknown := names.named(labels, names.UNKNOWN):
        found[outcome] = (*found.get(outcome, ()), *unknown)
    return found
