"""Checks of a caller's settings, with messages that name the setting."""

from collections.abc import Collection
from numbers import Real

FRACTIONS = {"p": "(0, 1]", "lam_ratio": "(0, 1]", "sharing": "[0, 1)", "rotation": "[0, 1]"}


def checked_fraction(name: str, value: object) -> float:
    interval = FRACTIONS[name]
    if isinstance(value, float | Real) and not isinstance(value, bool):
        number = float(value)
        if 0 < number < 1 or (number == 0 and interval[0] == "[") or (number == 1 and interval[-1] == "]"):
            return number
    raise ValueError(f"{name} must be a number in {interval}; got {value!r}.")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
