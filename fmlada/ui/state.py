"""A visitor's choices live in the session, so they outlast a change of page, and are mirrored in the URL."""

from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from fmlada.data.study import Study
from fmlada.settings import Settings
from fmlada.ui import options
from fmlada.ui.choices import Choices
from fmlada.ui.options import Dial, Menu
from fmlada.ui.registry import OPTIONS


@dataclass
class Visit:
    choices: Choices = field(default_factory=Choices)
    move: int = 0  # The number of the last slider move committed.
    touched: bool = False  # Whether a control caused this run.
    page: str | None = None
    url: dict[str, str] = field(default_factory=dict)  # As last written.


def visit() -> Visit:
    return st.session_state.setdefault("visit", Visit())


def choices() -> Choices:
    return visit().choices


def choose(chosen: Choices) -> None:
    visit().choices, visit().touched = chosen, True


def put(option: Dial | Menu, value: Any) -> None:
    choose(choices().with_value(option, value))


def put_settings(chosen: Settings) -> None:
    for option in options.MODEL:
        put(option, getattr(chosen, option.key))


def use_upload(study: Study) -> None:
    choose(replace(choices(), upload=study).with_value(options.DATA, options.UPLOAD))


def reset() -> None:
    choose(Choices(upload=choices().upload))


def _adopt(url: dict[str, str]) -> None:
    changed = {}
    for key, option in OPTIONS.items():
        try:
            if key in url and (value := option.parse(url[key])) != option.default:
                changed[key] = value
        except ValueError:
            fault = f"In this link, `{key}` must be {option.allowed}. Using its default instead."
            st.toast(fault, duration="long")
    choose(Choices(changed, choices().upload))


def follow_url(page: str) -> None:
    """Take choices from a link or the back button; otherwise write them to the URL."""
    now, url = visit(), st.query_params.to_dict()
    # Going to another page empties the URL, which is no choice of the visitor's.
    if url != now.url and not now.touched and (url or page == now.page):
        _adopt(url)
    if now.choices[options.DATA] == options.UPLOAD and not now.choices.upload:
        st.toast(
            "This link was made with an uploaded study. Those are never stored, so bring it again.", duration="long"
        )
        put(options.DATA, options.DATA.default)
    now.touched, now.page = False, page
    now.url = {key: str(value) for key, value in now.choices.changed.items()}
    if url != now.url:
        st.query_params.from_dict(now.url)
