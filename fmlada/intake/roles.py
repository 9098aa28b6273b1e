"""What the user has said about their columns."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

KINDS = {
    "classes": "Some values against the others",
    "cutoff": "At or above a cut-off",
    "continuous": "A continuous number",
    "stages": "Each stage against a control",
    "rest": "Each class against the rest",
}
TASK_PER_CLASS = ("stages", "rest")  # These make their tasks from the outcome, and have no task column.


@dataclass(frozen=True)
class Roles:
    outcome: str
    kind: str  # A key of KINDS.
    features: tuple[str, ...]
    positive: tuple[str, ...] = ()  # For "classes".
    cutoff: float | None = None  # For "cutoff".
    control: str | None = None  # For "stages".
    task: str | None = None  # None puts every row in one task.
    subject: str | None = None  # None makes every row a different person.
    categorical: tuple[str, ...] = ()  # Features whose numbers are codes for categories.
    missing: dict[str, tuple[str, ...]] = field(default_factory=dict)  # For each column, values that mean missing.
    tables: tuple[str, ...] = ()  # The files or sheets to use; empty for all.
    join: tuple[str, ...] = ()  # The id columns to join tables by; empty to stack them.
    decimal: str | None = None  # The decimal mark, if the files could not show it.

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        plain: dict[str, Any] = {key: tuple(each) if isinstance(each, list) else each for key, each in values.items()}
        plain["missing"] = {name: tuple(codes) for name, codes in values.get("missing", {}).items()}
        return cls(**plain)
