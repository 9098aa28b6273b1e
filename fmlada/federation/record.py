"""The record of a run: its ledger and its held-out results. It holds sizes and scores, and no message's content."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Self

from fmlada._utils.text import with_interval
from fmlada.federation.messages import Message

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Round:
    kind: str
    bytes_received: list[int]  # By each site.
    bytes_sent: list[int]
    shapes: dict[str, list[int]]  # Of the arrays in a site's reply.
    seconds: float
    fits: int = 0  # How many fits took a step.
    objective: float | None = None  # Of the model as the round began, if one cell was being solved.

    @classmethod
    def of(cls, requests: Mapping[str, Message], replies: Mapping[str, Message], seconds: float) -> Self:
        first = next(iter(replies.values()))
        received, sent = ([message.size for message in side.values()] for side in (requests, replies))
        return cls(first.kind, received, sent, {name: list(each.shape) for name, each in first.arrays.items()}, seconds)


@dataclass(frozen=True)
class Grade:
    """A held-out AUC or R², with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return with_interval(self.value, self.low, self.high)


@dataclass(frozen=True)
class Record:
    sites: list[str]
    patients: list[int]
    features: int
    solver: str
    cells: int
    rounds: list[Round]
    metric: str
    grades: list[Grade | None]  # For each site; None if it was not scored.
    mean: Grade | None
    remarks: list[str]

    def lines(self) -> list[str]:
        grades = {f"“{site}”": grade for site, grade in zip(self.sites, self.grades, strict=True)}
        grades["Mean over the scored sites"] = self.mean
        results = (
            f"{name}: {f'held-out {self.metric} {grade}' if grade else 'not scored'}" for name, grade in grades.items()
        )
        sent = sum(sum(each.bytes_sent) for each in self.rounds)
        return [*self.remarks, *results, f"{len(self.rounds)} rounds by {self.solver}; the sites sent {sent:,} bytes."]

    def to_json(self) -> bytes:
        return (json.dumps({"record_format_version": FORMAT_VERSION, **asdict(self)}, allow_nan=False) + "\n").encode()

    @classmethod
    def from_json(cls, data: bytes) -> Self:
        try:
            fields = json.loads(data)
            if (found := fields.pop("record_format_version")) <= FORMAT_VERSION:
                *grades, mean = (each and Grade(**each) for each in [*fields["grades"], fields["mean"]])
                rounds = [Round(**each) for each in fields["rounds"]]
                return cls(**fields | {"rounds": rounds, "grades": grades, "mean": mean})._checked()
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
            raise ValueError("This is not the record of a federated run, or it is damaged.") from None
        raise ValueError(f"This record is in format {found}, and this release reads {FORMAT_VERSION}. Upgrade fmlada.")

    def _checked(self) -> Self:
        per_site = [self.patients, *(side for each in self.rounds for side in (each.bytes_received, each.bytes_sent))]
        numbers: list[float] = [self.features, self.cells, *(number for row in per_site for number in row)]
        numbers += [n for each in self.rounds for n in (each.seconds, each.fits, each.objective or 0)]
        numbers += [n for each in self.rounds for shape in each.shapes.values() for n in shape]
        numbers += [n for grade in (*self.grades, self.mean) if grade for n in vars(grade).values()]
        texts = [self.solver, self.metric, *self.sites, *self.remarks, *(each.kind for each in self.rounds)]
        whole = self.sites and self.rounds and {len(self.grades), *map(len, per_site)} == {len(self.sites)}
        if not (whole and all(map(math.isfinite, numbers)) and all(isinstance(text, str) for text in texts)):
            raise ValueError
        return self
