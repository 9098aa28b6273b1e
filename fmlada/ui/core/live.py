"""Put sliders that report while they are dragged, and charts that redraw in place, on a page."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from fmlada.ui.core import options, state
from fmlada.ui.core.waiting import wait_for
from fmlada.ui.core.widgets import Chart, View, Widget


def _component(name: str) -> Any:
    load = f"import(new URL('fmlada/{name}.js', location))"
    # Streamlit takes a single line with a slash in it for the name of a file.
    script = f"export default (component) => {{\n  {load}.then((module) => module.default(component));\n}};"
    return st.components.v2.component(f"fmlada_{name}", js=script, isolate_styles=False)


def connect(page: str) -> None:
    """Tell the browser the settings of this run. This comes before every page, so a move outlasts a change of page."""
    choices, visit = state.choices(), state.visit()
    visit.follower.turn_to(page, choices)
    data = {
        "token": visit.follower.token,
        "page": page,
        "settings": choices.stamp,
        "move": visit.move,
        "simulation": [dial.key for dial in options.SIMULATION],
    }
    # A callback is how a value is declared. `state` reads them itself, as Streamlit may cut a callback short.
    _component("follow")(key=state.BROWSER, data=data, on_move_change=lambda: None, on_history_change=lambda: None)


def follow(view: View | None = None) -> dict[str, Widget]:
    """Return the parts of `view`, by key. During a drag, it is called again and they are redrawn.

    It runs outside Streamlit then, so it must only compute. All else on the page is dimmed until the release.
    """
    if not view:
        return {}
    state.visit().follower.view = view
    return {part.key: part for part in wait_for(view, state.choices())}


def show(part: Widget, on_click: Callable[[Any, Any], None] | None = None) -> None:
    """`on_click` gets the x and y of a clicked point of a chart."""
    data = part.data(state.choices()) | {"clickable": bool(on_click)}
    if not isinstance(part, Chart):
        _component("slider")(key=f"slider_{part.key}", data=data)
        return
    key, views = f"chart_{part.key}", part.views

    def view_chosen() -> None:
        if views:
            state.put(views, views.parse(st.session_state[key].view))

    def clicked() -> None:
        if on_click:
            on_click(st.session_state[key].click["x"], st.session_state[key].click["y"])

    _component("chart")(key=key, data=data, on_view_change=view_chosen, on_click_change=clicked)
