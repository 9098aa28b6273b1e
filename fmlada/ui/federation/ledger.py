"""What left the sites in a run, simulated or real."""

from itertools import groupby

import numpy as np

from fmlada.federation.disclosure import MEANINGS, describe_shapes
from fmlada.federation.messages import FINISH
from fmlada.federation.record import Record, Round
from fmlada.ui.federation.traffic import size

HEAD = "Round", "What a site sends", "All sites sent", "All sites got"
_IN_VERSION_1 = {"spreads": "the spread of each trial model's scores"}  # The name has another meaning now.


def _content(record: Record, rounds: list[Round]) -> str:
    """A record has the shapes of a reply's numbers. A reply without any is known by its kind."""
    shapes, kind = {name: shape for each in rounds for name, shape in each.shapes.items()}, rounds[0].kind
    if shapes:
        older = {} if record.budgets else _IN_VERSION_1
        return "; ".join(dict.fromkeys(older.get(item.name, item.meaning) for item in describe_shapes(shapes)))
    if kind == FINISH:
        return "its held-out scores, if it chooses to" if any(record.grades) else "nothing about its patients"
    return MEANINGS.get(kind, "names and counts")


def bytes_by_site(rounds: list[Round]) -> np.ndarray:
    """(2, sites): sent, and received."""
    return np.sum([(each.bytes_sent, each.bytes_received) for each in rounds], axis=0, dtype=float)


def rows(record: Record) -> list[tuple[str, ...]]:
    """Summed over the sites, and over successive rounds of one kind, so that it stays small. The last is the total."""
    lines, done = list[tuple[str, ...]](), 0
    for kind, group in groupby(record.rounds, lambda each: each.kind):
        rounds = list(group)
        first, done = done + 1, done + len(rounds)
        numbers = f"{first}–{done}" if done > first else first
        lines.append((f"{numbers} · {kind}", _content(record, rounds), *map(size, bytes_by_site(rounds).sum(axis=1))))
    return [*lines, ("Total", "", *map(size, bytes_by_site(record.rounds).sum(axis=1)))]
