"""The record of a run: its ledger, and the results that sites chose to send. It holds no summary."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from pydantic import model_validator

from fmlada._utils.schema import DamagedError, NewerFormatError, Schema, parse, require
from fmlada._utils.text import with_interval
from fmlada.federation.messages import Message
from fmlada.federation.privacy import Budget

FORMAT_VERSION = 2
_MOST = 2**53


@dataclass(frozen=True)
class Round:
    kind: str
    bytes_received: list[int]  # By each site.
    bytes_sent: list[int]
    shapes: dict[str, list[int]]  # Of the arrays in the sites' replies.
    seconds: float
    fits: int = 0  # In version 1: how many fits took a step.
    objective: float | None = None  # In version 1: of the model as the round began, if one cell was being solved.

    @classmethod
    def of(cls, requests: Mapping[str, Message], replies: Mapping[str, Message], seconds: float) -> Self:
        received, sent = ([message.size for message in side.values()] for side in (requests, replies))
        shapes = {name: list(each.shape) for reply in replies.values() for name, each in reply.arrays.items()}
        return cls(next(iter(replies.values())).kind, received, sent, shapes, seconds)


@dataclass(frozen=True)
class Grade:
    """A held-out AUC or R², with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return with_interval(self.value, self.low, self.high)


class Record(Schema):
    record_format_version: int = FORMAT_VERSION
    sites: list[str]
    patients: list[int]  # With noise, where the site has a budget.
    budgets: list[Budget | None] = []  # noqa: RUF012 (pydantic copies it). None is the opt-in; version 1 has none.
    features: int
    solver: str
    cells: int
    rounds: list[Round]
    metric: str
    grades: list[Grade | None]  # For each site; None if it sent none.
    mean: Grade | None  # In version 1.
    remarks: list[str]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        per_site = [self.patients, *(side for each in self.rounds for side in (each.bytes_received, each.bytes_sent))]
        counts = [*per_site, *(shape for each in self.rounds for shape in each.shapes.values())]
        require(self.sites and {len(self.grades), *map(len, per_site)} == {len(self.sites)}, "sites")
        require(self.rounds and all(0 <= count < _MOST for row in counts for count in row), "rounds")
        require(0 <= self.features < _MOST and 0 <= self.cells < _MOST, "features")
        require(len(self.budgets) == (len(self.sites) if self.record_format_version > 1 else 0), "budgets")
        return self

    def lines(self) -> list[str]:
        lines = list(self.remarks)
        for m, (site, grade) in enumerate(zip(self.sites, self.grades, strict=True)):
            result = f"held-out {self.metric} {grade}" if grade else "not scored"
            if self.budgets:
                result = f"{self.budgets[m] or 'no noise'}; {result if grade else 'its results stay at the site'}"
            lines.append(f"“{site}”: {result}")
        lines += [f"Mean over the scored sites: held-out {self.metric} {self.mean}"] if self.mean else []
        sent = sum(sum(each.bytes_sent) for each in self.rounds)
        return [*lines, f"{len(self.rounds)} rounds; the sites sent {sent:,} bytes."]

    def to_json(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"

    @classmethod
    def from_json(cls, data: bytes) -> Self:
        try:
            return parse(data, cls, FORMAT_VERSION, "record_format_version")
        except DamagedError as error:
            raise ValueError(f"This is not the record of a federated run, or it is damaged{error}.") from None
        except NewerFormatError as error:
            raise ValueError(f"This record {error}. Upgrade fmlada.") from None
