"""Put sliders that report while they are dragged, and charts that redraw in place, on a page."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from fmlada.ui import state
from fmlada.ui.following import Follower
from fmlada.ui.parts import Chart, Part, View
from fmlada.ui.waiting import wait_for


def _component(name: str) -> Any:
    load = f"import(new URL('fmlada/{name}.js', location))"
    # Streamlit takes a single line with a slash in it for the name of a file.
    script = f"export default (component) => {{\n  {load}.then((module) => module.default(component));\n}};"
    return st.components.v2.component(f"fmlada_{name}", js=script, isolate_styles=False)


def _commit() -> None:
    move = st.session_state.follow.move
    state.choose(state.choices().with_texts(move["values"]))
    state.visit().move = move["number"]


def follow(view: View | None = None) -> dict[str, Part]:
    """Call once on any page with sliders. During a drag, `view` is called again and its parts are redrawn.

    It runs outside Streamlit then, so it must only compute. Returns its parts as they are now, by key.
    """
    follower = st.session_state.setdefault("follower", Follower())
    follower.show(view or (lambda _: []), state.choices())
    _component("follow")(key="follow", data={"token": follower.token}, on_move_change=_commit)
    return {part.key: part for part in wait_for(view, state.choices())} if view else {}


def show(part: Part, on_click: Callable[[Any, Any], None] | None = None) -> None:
    """`on_click` gets the x and y of a clicked point of a chart."""
    data = part.data(state.choices()) | {"move": state.visit().move, "clickable": bool(on_click)}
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
