"""The controls that mend a table, on the Data page and for new rows on Report."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

import streamlit as st

from fmlada.intake import IntakeError, Table
from fmlada.intake.tables.corrections import Corrections, mend
from fmlada.ui.core.markdown import literal

_KINDS = {
    "merge_values": "Merge two values",
    "merge_columns": "Merge two headings",
    "blank": "Say what a blank means",
    "drop": "Drop the rows with a value",
    "drop_row": "Drop a row by its number",
    "as_is": "Keep a column as it is",
}
_MOST_VALUES = 200  # Listed in a menu. Any other can be typed.


def _described(field: str, entry: Any) -> str:
    if field == "merge_values":
        column, old, new = entry
        return f"{column}: {old or 'blank'} is {new}"
    if field == "as_is":
        return f"{entry} as it is"
    return {"merge_columns": "{} is {}", "drop": "Drop {} = {}", "drop_row": "Drop {}, row {}"}[field].format(*entry)


def _mended(tables: Sequence[Table], corrections: Corrections) -> Sequence[Table]:
    with suppress(IntakeError):  # The page says why, and the correction can be taken back.
        return [mend(table, corrections) for table in tables]
    return tables


def _values(tables: Sequence[Table], column: str | None) -> list[str]:
    texts = (table[column].text.drop_null().unique() for table in tables if column and table.find(column))
    return sorted({value for text in texts for value in text[:_MOST_VALUES].to_pylist()})


def _entry(kind: str, tables: Sequence[Table], key: str) -> Any:
    """What the visitor has filled in, as `Corrections` holds it; None until it is complete."""

    def pick(label: str, among: Sequence[str], typed: bool = False) -> str | None:
        hint = "Choose or type" if typed else "Choose"
        return st.selectbox(label, among, None, key=f"{key}_{kind}_{label}", accept_new_options=typed, placeholder=hint)

    headings = list(dict.fromkeys(name for table in tables for name in table.columns))
    parts: tuple[Any, ...]
    if kind == "drop_row":
        table = pick("File or sheet", [table.name for table in tables]) if len(tables) > 1 else tables[0].name
        parts = table, st.number_input("Row, as a spreadsheet numbers it", 1, value=None, key=f"{key}_row")
    elif kind == "merge_columns":
        parts = pick("Heading", headings), pick("Is the same as", headings, typed=True)
    else:
        column = pick("Column", headings)
        if kind == "as_is":
            return column
        values = _values(tables, column)
        old = "" if kind == "blank" else pick("Value", values, typed=True)
        parts = (column, old) if kind == "drop" else (column, old, pick("Means", values, typed=True))
    return None if None in parts else parts


def editor(tables: Sequence[Table], now: Corrections, give: Callable[[Corrections], None], key: str) -> None:
    """`tables` are as they were read. Each correction made so far is a button that takes it back."""

    def change(field: str, entries: Sequence[Any]) -> None:
        give(replace(now, **{field: tuple(dict.fromkeys(entries))}))

    made = [(field.name, entry) for field in fields(now) for entry in getattr(now, field.name)]
    if made:
        with st.container(horizontal=True, gap="xsmall", key=f"chips_{key}"):
            for index, (field, entry) in enumerate(made):
                rest = [other for other in getattr(now, field) if other != entry]
                label = literal(_described(field, entry))
                st.button(
                    label, key=f"{key}_undo_{index}", icon=":material/close:", on_click=change, args=(field, rest)
                )
    if not tables:
        return
    kind = st.selectbox("Correction", list(_KINDS), format_func=_KINDS.__getitem__, key=f"{key}_kind")
    # Values are merged as the files spell them, and rows are dropped after that.
    shown = _mended(tables, now if kind == "drop" else Corrections(now.merge_columns))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        entry, field = _entry(kind, shown, f"{key}_{len(made)}"), "merge_values" if kind == "blank" else kind
        entries = [*getattr(now, field), entry]
        st.button("Apply", key=f"{key}_apply", disabled=entry is None, on_click=change, args=(field, entries))
