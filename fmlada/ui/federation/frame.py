"""What the sections share: the size of study that they take, and blocks of text."""

from collections.abc import Iterable
from html import escape
from typing import NoReturn

import streamlit as st

from fmlada._utils import markup
from fmlada.data.study import Study
from fmlada.fitting import Settings
from fmlada.ui.core import live, options, state
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.widgets import Slider, Widget


def settings_of(choices: Choices) -> Settings:
    return Settings(choices[options.P], choices[options.LAM], choices[options.SHARING])


def setting_sliders() -> None:
    for dial in (options.P, options.LAM, options.SHARING):
        live.show(Slider(dial))


def side_by_side(*charts: Widget, widths: Iterable[float] = ()) -> None:
    for column, chart in zip(st.columns(list(widths) or len(charts)), charts, strict=True):
        with column:
            live.show(chart)


def words(*blocks: tuple[str, Iterable[str]]) -> None:
    """Titled lists, side by side."""
    for column, (title, points) in zip(st.columns(len(blocks)), blocks, strict=True):
        column.html(f"<div class='fm-words'><h3>{escape(title)}</h3>{markup.bullets(points)}</div>")


def table(head: Iterable[str], rows: Iterable[Iterable[str]], kind: str = "") -> None:
    st.html(f"<div class='fm-list {kind}'>{markup.table(head, rows)}</div>")


def refuse(reason: str) -> NoReturn:
    st.html(f"<div class='fm-notice fm-warning'><b>This study cannot be shown here.</b><p>{escape(reason)}</p></div>")
    st.button("Show the four heart hospitals", type="primary", on_click=state.put, args=(options.DATA, "heart"))
    st.stop()


def require_size(study: Study, most_features: int = 500, most_values: int = 3_000_000) -> None:
    """Stop the page if the study is too large to simulate."""
    sites, features = len(study.tasks), len(study.features)
    for what, size, most in (
        ("sites", sites, 200),
        ("features", features, most_features),
        ("weights (sites × features)", sites * features, 10_000),
        ("values (rows × features)", study.X.size, most_values),
    ):
        if size > most:
            refuse(f"This section simulates at most {most:,} {what}, and this study has {size:,}.")
