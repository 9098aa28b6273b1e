"""The one exception, and the wording that messages share."""

from collections.abc import Iterable


class IntakeError(ValueError):
    """Files or roles that cannot make a study. The message is one line, with the cause and the fix."""

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(message.split()))


def listed(names: Iterable[str], most: int = 8) -> str:
    """The first few names in quotation marks, and how many more there are."""
    names = list(names)
    shown = ", ".join(f"“{name[:80]}”" for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
