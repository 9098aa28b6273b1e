"""Charts and sliders as plain values. A page's live ones are a function of the visitor's choices."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from plotly.utils import PlotlyJSONEncoder

from fmlada.figures.style import Figure
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.options import Dial, Menu


def _listed(values: Any) -> Any:
    """Plotly's encoder would go over the whole figure twice more if it met a NaN."""
    array = np.asarray(values)
    return (np.where(np.isnan(array), np.array(None), array) if array.dtype.kind == "f" else array).tolist()


@dataclass(frozen=True)
class Chart:
    key: str
    figure: Figure
    title: str
    help: str
    subtitle: str = ""
    height: str = "24rem"  # CSS; var(--room) is the height left on the screen.
    zoom: object = None  # The visitor's zoom lasts until this changes.
    views: Menu | None = None  # Buttons in the header.
    slow: bool = False  # Too slow to follow a drag, and the same wherever a slider that `outdates` nothing is.
    pinned: bool = False  # Drawn for settings of its own, which it names, and so never out of date.

    @cached_property
    def json(self) -> str:
        layout = self.figure["layout"] | {"uirevision": repr(self.zoom)}
        return PlotlyJSONEncoder(default=_listed, separators=(",", ":")).encode(self.figure | {"layout": layout})

    def data(self, choices: Choices) -> dict[str, Any]:
        fields = ("key", "title", "help", "subtitle", "height", "slow", "pinned")
        return {name: getattr(self, name) for name in fields} | {
            "settings": choices.stamp,
            "figure": self.json,
            "views": dict(self.views.names) if self.views else {},
            "view": self.views and choices[self.views],
        }


@dataclass(frozen=True)
class Slider:
    dial: Dial
    aside: str = ""
    playable: bool = False
    outdates: bool = True  # Whether the slow charts and the page's text depend on it.

    @property
    def key(self) -> str:
        return self.dial.key

    def data(self, choices: Choices) -> dict[str, Any]:
        value, whole = choices[self.dial], isinstance(self.dial.default, int)
        shown = {"value": min(value, self.dial.high), "ended": value > self.dial.high, "whole": whole}
        own = {"aside": self.aside, "playable": self.playable, "outdates": self.outdates, "settings": choices.stamp}
        return vars(self.dial) | shown | own


Widget = Chart | Slider
View = Callable[[Choices], list[Widget]]
