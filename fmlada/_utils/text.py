"""Numbers and names as text, written the same way on every page, figure, handout and report."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from os.path import commonprefix

UNDEFINED = "undefined"
_SHORTEST_IN_TWO_PARTS = 7
_LAST_WORD = re.compile(r"[^\W_]*$")


def number(value: float, places: int = 3, signed: bool = False) -> str:
    """What rounds to zero has no sign."""
    if math.isnan(value):
        return UNDEFINED
    sign = "+" if signed and round(value, places) > 0 else ""
    return f"{sign}{value:z.{places}f}"


def with_interval(value: float, low: float, high: float, signed: bool = False, places: int = 3) -> str:
    """A `signed` value is a difference. If its interval only just misses zero, it gets the decimals to show that."""
    if math.isnan(value):
        return UNDEFINED
    if math.isnan(low) or math.isnan(high):
        return f"{number(value, places, signed)} (no interval)"
    if signed and low * high > 0:
        nearest = min(abs(low), abs(high))
        places = next((more for more in range(places, places + 3) if round(nearest, more)), places)
    return "{} ({} to {})".format(*(number(each, places, signed) for each in (value, low, high)))


def truncated(text: str, longest: int) -> str:
    """For prose. Names that must be told apart need `shortened`."""
    return text if len(text) <= longest else text[: longest - 1].rstrip() + "…"


def _abbreviations(names: Iterable[str], longest: int) -> dict[str, str]:
    """Names that open alike lose their middle, up to the word in which they differ."""
    groups = defaultdict(list)
    for name in names:
        groups[truncated(name, longest)].append(name)
    labels: dict[str, str] = {}
    for opening, alike in groups.items():
        if len(alike) == 1 or longest < _SHORTEST_IN_TWO_PARTS:
            labels |= dict.fromkeys(alike, opening)
            continue
        room = longest - longest // 3 - 1
        shared = commonprefix(alike)[: min(map(len, alike)) - 1]  # noqa: RUF071 (these are not paths)
        start = max(len(_LAST_WORD.sub("", shared)), len(shared) - room // 2)
        endings = _abbreviations([name[start:] for name in alike], room)
        head = shared[: min(longest - 1 - max(map(len, endings.values())), start)].rstrip()
        labels |= {name: name if len(name) <= longest else f"{head}…{endings[name[start:]]}" for name in alike}
    return labels


@lru_cache(32)
def shortened(names: tuple[str, ...], longest: int) -> tuple[str, ...]:
    """Labels of at most `longest` letters, which differ wherever the names do.

    Pass all of a study's names, even to show a few, so that a label means the same name everywhere.
    """
    labels = _abbreviations(dict.fromkeys(names), longest)
    taken, copies = {name for name in names if len(name) <= longest}, dict[str, int]()
    for name in (name for name in dict.fromkeys(names) if len(name) > longest):
        label = labels[name]
        while labels[name] in taken:
            copies[label] = copies.get(label, 1) + 1
            mark = f" #{copies[label]}"
            labels[name] = truncated(label, longest - len(mark)) + mark
        taken.add(labels[name])
    return tuple(labels[name] for name in names)


def listed(names: Iterable[str], most: int = 8) -> str:
    """The first few names in quotation marks, and how many more there are."""
    names = list(names)
    shown = ", ".join(f"“{name[:80]}”" for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
