"""What all sites accept before any round. It never travels in a message: a coordinator that could change the
outcome or a code for missing from round to round could single out a patient."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from fmlada.intake import Intake, Roles
from fmlada.intake.outcome import cutoff_classes
from fmlada.intake.roles import TASK_PER_CLASS
from fmlada.outcomes import Outcome, outcome_of

# The other roles describe one site's own files, so each site has its own.
_AGREED = ("outcome", "kind", "features", "positive", "cutoff", "control", "subject", "categorical", "missing")
_STORED = (*_AGREED, "task", "tables", "join", "decimal")  # What version 1 of a study or an invitation holds.


@dataclass(frozen=True)
class Plan:
    roles: Roles  # `task` names the column that tells a new row's site, when the model is used.
    classes: tuple[str, str] | None  # As `Study.classes`.

    def __post_init__(self) -> None:
        if self.roles.kind in TASK_PER_CLASS:
            raise ValueError("In a federation each site is one task. Give the outcome's positive values or a cut-off.")

    @classmethod
    def of_roles(cls, roles: Roles, classes: tuple[str, str] | None = None) -> Self:
        if roles.kind == "cutoff":
            classes = cutoff_classes(roles)
        elif roles.kind == "classes" and not classes:
            if not roles.positive:
                raise ValueError(f"Choose which values of “{roles.outcome}” are positive.")
            positive = f"{roles.outcome} = {' or '.join(roles.positive)}"
            classes = (" or ".join(roles.negative) or f"not {positive}", positive)
        agreed = {name: getattr(roles, name) for name in _AGREED}
        return cls(Roles(**agreed, task=roles.task or "site"), classes)

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.classes, self.roles.outcome)

    @property
    def negative(self) -> list[str]:
        """The values that the name of the negative class lists, if it lists them all."""
        name = self.classes[0] if self.classes and self.roles.kind == "classes" else ""
        return [] if name.endswith(" other values") else name.removeprefix(f"{self.roles.outcome} = ").split(" or ")

    @classmethod
    def of_intake(cls, intake: Intake) -> Self:
        return cls.of_roles(intake.roles, intake.study.classes)

    def to_dict(self) -> dict[str, Any]:
        roles = {name: value for name, value in self.roles.to_dict().items() if name in _STORED}
        return {"roles": roles, "classes": self.classes}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        return cls(Roles.from_dict(values["roles"]), values["classes"] and tuple(values["classes"]))
