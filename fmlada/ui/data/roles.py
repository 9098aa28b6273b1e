"""The Data page's controls for the roles of columns. Menus show their options as plain text."""

from collections.abc import Sequence

import streamlit as st

from fmlada.intake import Roles, Table, limits
from fmlada.intake.roles import KINDS, TASK_PER_CLASS
from fmlada.intake.tables.column import fold
from fmlada.ui.data.files import bound, draft, showing

_MOST_CHIPS = 500  # A longer list of chosen columns would stall the browser.


def _optional_column(label: str, role: str, table: Table, roles: Roles, none: str, help: str) -> None:
    chosen = bound(role, getattr(roles, role) or "", lambda name: name or None)
    st.selectbox(label, ["", *table.columns], format_func=lambda name: name or none, help=help, **chosen)


def _classes(table: Table, roles: Roles) -> None:
    column = table[roles.outcome]
    values = column.labels.names if column.spellings <= limits.TASKS.most else ()

    def among(chosen: Sequence[str]) -> list[str]:
        folded = set(map(fold, chosen))
        return [value for value in values if fold(value) in folded]

    left, right = st.columns(2)
    left.multiselect(
        "Positive values",
        values,
        placeholder="Choose the cases",
        help="The cases. Check these.",
        **bound("positive", among(roles.positive)),
    )
    right.multiselect(
        "Negative values",
        values,
        placeholder="Choose the controls",
        help="A row whose value is in neither list has no outcome, and is left out.",
        **bound("negative", among(roles.negative)),
    )


def outcome(table: Table, roles: Roles) -> None:
    left, right = st.columns(2)
    left.selectbox("Outcome", list(table.columns), **bound("outcome", roles.outcome))
    right.selectbox("Read it as", list(KINDS), format_func=KINDS.__getitem__, **bound("kind", roles.kind))
    column = table.read(roles.outcome, roles.missing)
    values = column.labels.names if column.spellings <= limits.TASKS.most else ()
    if roles.kind == "classes":
        _classes(table, roles)
    elif roles.kind == "cutoff":
        st.number_input("Positive at or above", step=1.0, format="%g", **bound("cutoff", roles.cutoff))
    elif roles.kind == "stages":
        st.selectbox("Control", values, **bound("control", roles.control if roles.control in values else None))


def task_and_subject(table: Table, roles: Roles) -> None:
    left, right = st.columns(2)
    with left:
        if roles.kind in TASK_PER_CLASS:
            st.selectbox("Task", ["From the outcome"], disabled=True)
        else:
            _optional_column(
                "Task", "task", table, roles, "One task", "Each value, such as a site, gets its own model."
            )
    with right:
        why = "A person's rows stay together, so that nobody is in both the training and the test rows."
        _optional_column("Subject", "subject", table, roles, "No id column", why)


def people(roles: Roles) -> None:
    """The finer points of who is one person."""
    if roles.subject:
        st.checkbox(
            "An id is written once, and the blank rows below are that person's",
            **bound("subject_filled", roles.subject_filled),
        )
        st.text_input(
            "The part of the id that names the person",
            placeholder="All of it",
            help="A regular expression. For P01_visit2, `^[^_]+` takes what comes before the underscore.",
            **bound("subject_pattern", roles.subject_pattern or "", lambda pattern: pattern or None),
        )
    if roles.subject and roles.task:
        ways = {False: "The same person", True: "Different people"}
        st.radio(
            "One id at two sites is",
            list(ways),
            index=None,
            format_func=ways.__getitem__,
            horizontal=True,
            **bound("ids_per_site", roles.ids_per_site),
        )
    st.checkbox("Rows that are nearly the same are one person", **bound("group_duplicates", roles.group_duplicates))


def features(table: Table, roles: Roles) -> None:
    free = [name for name in table.columns if name not in (roles.outcome, roles.task, roles.subject)]
    ways = {False: "All but these", True: "Only these"}
    only = st.segmented_control(
        "Features",
        list(ways),
        format_func=ways.__getitem__,
        default=False,
        required=True,
        key="only",
        persist_state="session",
    )

    def listed_or_others(names: Sequence[str]) -> list[str]:
        """From the features to the list on screen, and back."""
        named = set(names)
        return [name for name in free if (name in named) == only]

    shown = listed_or_others(roles.features)
    if len(shown) > _MOST_CHIPS:
        st.caption(f"There are {len(shown):,} of these, too many to list. Choose from none, or switch the list.")
        shown = []
    st.multiselect(
        "Columns",
        free,
        placeholder="Type to find columns",
        label_visibility="collapsed",
        wrap=True,
        **showing("features", shown, lambda names: draft().use_features(listed_or_others(names), only)),
    )


def codes(table: Table, roles: Roles) -> None:
    st.multiselect(
        "Numbers that stand for categories",
        roles.features,
        placeholder="None",
        **bound("categorical", [name for name in roles.categorical if name in roles.features]),
    )
    left, right = st.columns(2)
    name = left.selectbox("In the column", list(dict.fromkeys([*roles.missing, *table.columns])), key="coded")
    known = list(roles.missing.get(name, ()))
    right.multiselect(
        "These values mean missing",
        known,
        accept_new_options=True,
        placeholder="Type a value",
        **bound("missing", known, lambda values: draft().given.get("missing", {}) | {name: values}),
    )
