"""What all sites accept before any round. It never travels in a message: a coordinator that could change the
outcome or a code for missing from round to round could single out a patient."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from fmlada.intake import Intake, Roles
from fmlada.intake.outcome import cutoff_classes
from fmlada.intake.roles import TASK_PER_CLASS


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
            classes = (f"not {positive}", positive)
        return cls(replace(roles, task=roles.task or "site", tables=(), join=(), decimal=None), classes)

    @classmethod
    def of_intake(cls, intake: Intake) -> Self:
        return cls.of_roles(intake.roles, intake.study.classes)

    def to_dict(self) -> dict[str, Any]:
        return {"roles": self.roles.to_dict(), "classes": self.classes}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        return cls(Roles.from_dict(values["roles"]), values["classes"] and tuple(values["classes"]))
