"""REDCap writes a row for each event and each repeat of a form. Bring a record's values to the row of its outcome."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fmlada._utils.text import counted, listed
from fmlada._utils.typing import Bools, Floats, Ints
from fmlada.intake import names
from fmlada.intake.tables.table import SOURCE, Table

# As a raw export heads them, and as an export of labels does.
_EVENT = ("redcap_event_name", "Event Name")
_FORM = ("redcap_repeat_instrument", "Repeat Instrument")
_INSTANCE = ("redcap_repeat_instance", "Repeat Instance")
_DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30.4, "year": 365}
_UNIT = f"({'|'.join(_DAYS)})s?"


def _heading(table: Table, spellings: Sequence[str]) -> str | None:
    return next(filter(None, map(table.find, spellings)), None)


def _codes(table: Table, heading: str | None) -> Ints:
    return table[heading].ids.of_row if heading else np.full(table.rows, -1)


def _days(event: str) -> float:
    """The time that a name such as `month_6_arm_1` states; NaN if it states none."""
    words = re.sub(r"\barm \d+.*", "", names.spaced(event))
    if found := re.search(rf"{_UNIT} ?(\d+)|(\d+) ?{_UNIT}", words):
        return int(found[2] or found[3]) * _DAYS[found[1] or found[4]]
    return 0 if re.search(r"\b(baseline|screening|enrol+ment)\b", words) else np.nan


def _earlier(events: Sequence[str], rows: pd.DataFrame) -> Bools:
    """Whether event i is known to come before event j: by their names, or else by their order in every record."""
    days: Floats = np.array([*map(_days, events), np.nan])  # The last stands for no event.
    first_rows = rows[rows.form < 0].drop_duplicates(["record", "event"])
    position = np.full((rows.record.max() + 1, len(days)), np.nan)
    position[first_rows.record, first_rows.event] = first_rows.index
    seen_before = np.array([(position[:, [event]] < position).any(axis=0) for event in range(len(days))])
    by_name, is_start = days[:, None] < days, days == 0
    by_name |= is_start[:, None] & np.isnan(days)
    is_in_order = not (seen_before & (seen_before.T | by_name.T)).any()  # Or somebody has sorted the file.
    return np.asarray(by_name | seen_before & is_in_order)


def _source_rows(rows: pd.DataFrame, pairs: pd.DataFrame, filled: Bools) -> Ints:
    """For each row, the row that gives it this column. A gap stays a gap where the row's own form has the column."""
    asked = np.bincount(rows.part, weights=filled) > 0
    usable = pairs[filled[pairs.donor] & ~asked[rows.part.to_numpy()[pairs.row]]].drop_duplicates("row")
    source = np.arange(len(rows))
    source[usable.row] = usable.donor
    return source


def bring_to_outcome(table: Table, outcome: str, missing: Sequence[str] = ()) -> Table:
    """A row for each outcome, with the forms of its event and of earlier ones. Other tables are returned as they are.

    A record without an outcome keeps one row, so that it can be counted. `missing` are the outcome's codes for that.
    """
    event, form, instance = (_heading(table, spellings) for spellings in (_EVENT, _FORM, _INSTANCE))
    headings = [name for name in table.columns if name != SOURCE]
    id_at = min((headings.index(name) for name in (event, form) if name), default=0) - 1  # The id comes just before.
    has_outcome = ~table[outcome].without(missing).missing
    if id_at < 0 or has_outcome.all() or not has_outcome.any():
        return table
    ids = _codes(table, table.find("record_id") or headings[id_at])
    rows = pd.DataFrame(
        {
            "record": np.where(ids < 0, -1 - np.arange(table.rows), ids),
            "file": _codes(table, table.find(SOURCE)),
            "event": _codes(table, event),
            "form": _codes(table, form),
            "instance": _codes(table, instance),
        }
    )
    rows["record"], rows["part"] = (rows.groupby(keys).ngroup() for keys in (["file", "record"], ["event", "form"]))
    earlier = _earlier(table[event].ids.names if event else (), rows)

    # Of a form's repeats only the first is sure to precede the outcome. The nearest event is preferred.
    donors = rows.sort_values("instance", kind="stable").drop_duplicates(["record", "part"]).reset_index(names="donor")
    pairs = rows[has_outcome].reset_index(names="row").merge(donors, on="record", suffixes=("", "_of_donor"))
    pairs = pairs[earlier[pairs.event_of_donor, pairs.event] | (pairs.event_of_donor == pairs.event)]
    pairs = pairs.iloc[np.argsort(-earlier.sum(axis=0)[pairs.event_of_donor], kind="stable")][["row", "donor"]]

    columns, moved, is_donor = dict(table.columns), dict(table.moved), np.full(table.rows, False)
    brought = []
    for name in (name for name in headings if name not in (event, form, instance, table.require(outcome))):
        column = table[name]
        source = _source_rows(rows, pairs, ~column.missing) if column.missing[has_outcome].any() else None
        if source is not None and len(given := source[source != np.arange(table.rows)]):
            columns[name], moved[name] = column.take(source), moved.get(name, table.places).take(source)
            is_donor[given] = True
            brought.append(name)
    stands_for_record = ~rows.record.isin(rows.record[has_outcome]) & ~rows.record.duplicated()
    kept = has_outcome | stands_for_record.to_numpy()
    log = f"Brought {listed(brought)} to each outcome from {counted(is_donor.sum(), 'row')} of earlier events or forms."
    table = replace(table, columns=columns, moved=moved, log=(*table.log, log) if brought else table.log)
    table = table.take(kept | ~is_donor, "brought to the row of their record's outcome", lost=False)
    return table.take(kept[kept | ~is_donor], "other events and repeats of a record, with no outcome", lost=False)
