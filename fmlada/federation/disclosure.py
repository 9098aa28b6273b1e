"""What leaves a site, in plain words. Every page, log and document that says so is made here, from real messages."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fmlada.federation.messages import COUNT, Message

MEANINGS = {
    "patients": "the number of patients",
    "outcome": "the sum of the outcome, which gives the number of cases",
    "outcome_squares": "the sum of the squared outcome",
    "sums": "the sum of each feature",
    "cross": "the sum of each feature times the outcome",
    "squares": "the sum of each feature's squares",
    "products": "the sum of each feature times each other",
    "magnitudes": "how many patients have values of each size, where the plan gives no range",
    "spreads": "how many patients have values in each part of such a range",
    "categories": "the names of categories that the plan lacks, with how many patients have each",
    "rows": "the number of rows",
    "powers": "the sums of each column's powers and logarithms, which show whether it is skewed",
    "traits": "whether each column has a negative number, and whether it holds only small grades",
    "moments": "each feature's numbers of rows and patients with a value, its mean and its spread",
    "alone": "the site's held-out score alone, with its interval",
    "together": "the site's held-out score with the others' help, with its interval",
    "gain": "the difference of those scores, with its interval",
    # These are only in records of version 1.
    "people": "the patients with a value of each feature",
    "mean": "the mean of each feature",
    "size": "the number of rows",
    "label_mean": "the mean outcome",
    "energy": "the summed squared deviations of the outcome",
    "pull": "the sum of each feature times the outcome",
    "weights": "the site's weights",
    "squared_error": "the summed squared error of the model so far",
    "won": "the held-out pairs ranked rightly, or the variation explained",
    "possible": "the held-out pairs, or the variation in all",
    "slope": "the slope that turns scores into log-odds",
    "offset": "the offset that turns scores into log-odds",
    "precision": "how sure that slope is",
    "value": "the held-out score",
    "low": "the lower end of its interval",
    "high": "the upper end of its interval",
    "standard_error": "its standard error",
    "bias": "how far its resamples lie above it",
}
# These say nothing of any patient.
SETTINGS = {
    "budget": "the site's privacy budget",
    "opted in": "whether it sends its sums without noise",
    "noise": "the standard deviation of the noise in each part",
    "reason": "why it refused",
}


class Item(NamedTuple):
    name: str
    meaning: str
    numbers: int
    noisy: bool


def describe(messages: Iterable[Message]) -> list[Item]:
    """All in these messages that depends on the site's patients."""
    items = []
    for message in messages:
        noise = message.facts.get("noise", {})
        items += [Item(name, MEANINGS[name], each.size, name in noise) for name, each in message.arrays.items()]
        for name, fact in message.facts.items():
            if name not in SETTINGS:
                items.append(Item(name, MEANINGS[name], len(fact), name == message.kind))
    return items


def describe_shapes(shapes: Mapping[str, Sequence[int]], noisy: bool = False) -> list[Item]:
    """For a round of a stored record."""
    return [Item(name, MEANINGS.get(name, name), math.prod(shape), noisy) for name, shape in shapes.items()]


def sentence(messages: Sequence[Message]) -> str:
    items, parts = describe(messages), []
    budget = next(message.facts["budget"] for message in messages if message.kind == COUNT)
    terms = {True: "With random noise added (ε = {epsilon:g}, δ = {delta:g})".format(**budget), False: "Without noise"}
    for noisy, opening in terms.items():
        if some := [item for item in items if item.noisy == noisy]:
            parts.append(f"{opening}, a site sends {'; '.join(item.meaning for item in some)}.")
    return " ".join(
        [*parts, f"That is {sum(item.numbers for item in items):,} numbers, once, and nothing else about its patients."]
    )


def _numbers(values: np.ndarray, names: Sequence[str]) -> list[str]:
    rows = [" ".join(f"{value:.6g}" for value in np.ravel(row)) for row in np.atleast_1d(values)]
    return [f"{name}: {row}" for name, row in zip(names, rows, strict=True)] if len(names) == len(rows) else rows


def in_full(request: Message, reply: Message, features: Sequence[str], columns: Sequence[str]) -> str:
    """Every number of a reply, beside its name. `columns` are those that the reply has a row for, if any."""
    lines = [f"== {reply.kind}, {reply.size:,} bytes"]
    for name, values in reply.arrays.items():
        names = features if values.ndim == 1 else request.facts.get("columns", columns)
        if name == "products":
            names = [f"{a} × {b}" for at, a in enumerate(features) for b in features[at + 1 :]]
        elif name == "moments":
            values, names = values.T, features
        noise = reply.facts.get("noise", {}).get(name)
        lines.append(f"{name}: {MEANINGS[name]}; {f'with noise of about ±{noise:.3g}' if noise else 'EXACT'}")
        lines += [f"    {line}" for line in _numbers(values, names if values.ndim else ())]
    for name, fact in reply.facts.items():
        if name != "noise":
            lines += [f"{name}: {(MEANINGS | SETTINGS)[name]}", f"    {json.dumps(fact, ensure_ascii=False)}"]
    return "\n".join(lines) + "\n"
