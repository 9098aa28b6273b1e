"""What a visitor has chosen, as a value that can be handed to code that knows nothing of Streamlit."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from fmlada.data.study import Study
from fmlada.fitting import Settings
from fmlada.model_selection.grid import Grid
from fmlada.ui.core import options
from fmlada.ui.core.options import Dial, Menu
from fmlada.ui.core.registry import OPTIONS

_OF_STUDY = [key for key, option in OPTIONS.items() if isinstance(option, Dial) and option.of_study]


def of_link(link: Mapping[str, str]) -> tuple[dict[str, Any], list[Dial | Menu]]:
    """What differs from the default, and the options to which the link gives a value that they cannot take."""
    changed, faults = {}, []
    for key, option in OPTIONS.items():
        try:
            if key in link and (value := option.parse(link[key])) != option.default:
                changed[key] = value
        except ValueError:
            faults.append(option)
    return changed, faults


@dataclass(frozen=True)
class Choices:
    changed: dict[str, Any] = field(default_factory=dict)  # Only what differs from the default.
    upload: Study | None = None  # The visitor's own study, which only their session holds.

    def __getitem__(self, option: Dial | Menu) -> Any:
        return self.changed.get(option.key, option.default)

    def with_value(self, option: Dial | Menu, value: Any) -> "Choices":
        # Any other change makes a new fit, which is shown at its end.
        dropped = {option.key, options.ITERATION.key, options.SHOWN.key}
        if option.key == options.DATA.key:
            dropped.update(_OF_STUDY)
        kept = {key: old for key, old in self.changed.items() if key not in dropped}
        return replace(self, changed=kept if value == option.default else kept | {option.key: value})

    def with_texts(self, texts: Mapping[str, str | float]) -> "Choices":
        """Apply, in order, values named by a browser."""
        choices = self
        for key, text in texts.items():
            choices = choices.with_value(OPTIONS[key], OPTIONS[key].parse(str(text)))
        return choices

    @property
    def stamp(self) -> dict[str, Any]:
        """Sent with all that is drawn, so that the browser can tell what is out of date."""
        return self.changed | {"upload": id(self.upload) if self.upload else None}

    @property
    def continuous(self) -> bool:
        return self[options.DATA] == options.UPLOAD and self.upload is not None and self.upload.classes is None

    @property
    def allows_logistic(self) -> bool:
        return self[options.SOLVER] == "descent" and self[options.ROTATION] == 0 and not self.continuous

    @property
    def settings(self) -> Settings:
        chosen = {option.key: self[option] for option in options.MODEL}
        chosen["loss"] = chosen["loss"] if self.allows_logistic else "square"
        return Settings(**chosen)

    @property
    def grid(self) -> Grid:
        """What is left to tune."""
        return Grid(align=self.settings.align, loss=self.settings.loss)
