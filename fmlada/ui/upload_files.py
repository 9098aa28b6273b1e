"""The Data page's controls for files: adding, removing and combining them."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from fmlada.ui.text import literal
from fmlada.ui.upload_draft import Draft, Preview

DECIMAL_MARKS = {"": "As the file shows", ".": "Point, as in 1,234.5", ",": "Comma, as in 1.234,5"}


def draft() -> Draft:
    return st.session_state.setdefault("draft", Draft())


def showing(role: str, value: Any, on_change: Callable[[Any], None]) -> dict[str, Any]:
    key = f"role_{role}"
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}


def bound(role: str, value: Any, to_role: Callable[[Any], Any] = lambda value: value) -> dict[str, Any]:
    """The arguments for a widget that shows `value`, and gives its changes to the draft."""
    return showing(role, value, lambda new: draft().give(role, to_role(new)))


def _add(key: str) -> None:
    draft().set_files(draft().files | {file.name: file.getvalue() for file in st.session_state[key]})
    draft().uploads += 1


def _remove(name: str) -> None:
    draft().set_files({other: data for other, data in draft().files.items() if other != name})


def picker() -> None:
    # Streamlit empties an uploader on a change of page. So the draft takes the files, and a new uploader follows.
    key = f"files_{draft().uploads}"
    st.file_uploader(
        "Files", accept_multiple_files=True, key=key, on_change=_add, args=(key,), label_visibility="collapsed"
    )
    with st.container(horizontal=True, gap="xsmall", key="files"):
        for index, name in enumerate(draft().files):
            st.button(literal(name), key=f"remove_{index}", icon=":material/close:", on_click=_remove, args=(name,))
        if len(draft().files) > 1:
            st.button("Remove all", type="tertiary", on_click=draft().set_files, args=({},))


def arrangement(now: Preview) -> None:
    tables = draft().tables
    if len(tables) < 2:
        return
    names = [table.name for table in tables]
    if len(names) > len(draft().files):
        st.multiselect("Sheets to use", names, **bound("tables", list(now.use)))
    if len(now.use) > 1:
        st.multiselect(
            "Join the tables by",
            list(dict.fromkeys(name for table in tables if table.name in now.use for name in table.columns)),
            placeholder="Nothing: stack them, one site below another",
            help="The id column. A table that has no column of this name is matched by its first column.",
            **bound("join", list(now.join)),
        )


def decimal_mark() -> None:
    chosen = bound("decimal", draft().given.get("decimal") or "", lambda mark: mark or None)
    st.selectbox("Decimal mark", list(DECIMAL_MARKS), format_func=DECIMAL_MARKS.__getitem__, **chosen)
