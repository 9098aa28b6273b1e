"""The files and choices on the Data page, before they become the visitor's study. Only their session holds them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from fmlada.intake import Intake, IntakeError, Roles, Table, build, combine, propose_roles, read_files
from fmlada.intake.arranging import propose_arrangement
from fmlada.intake.roles import TASK_PER_CLASS

_MEANING = ("positive", "cutoff", "control")
_COLUMNS = ("outcome", "kind", *_MEANING, "task", "subject", "include", "exclude", "categorical", "missing")
# The choices that no longer make sense once another has changed.
_RESETS = {"tables": ("join", *_COLUMNS), "join": _COLUMNS, "outcome": ("kind", *_MEANING), "kind": _MEANING}


@dataclass
class Preview:
    """As far as the draft gets. If it stops short of `intake`, `error` says why."""

    use: tuple[str, ...] = ()
    join: tuple[str, ...] = ()
    table: Table | None = None
    roles: Roles | None = None
    intake: Intake | None = None
    error: str | None = None


@dataclass
class Draft:
    files: dict[str, bytes] = field(default_factory=dict)
    given: dict[str, Any] = field(default_factory=dict)  # The fields of Roles that the visitor has set.
    tables: list[Table] = field(default_factory=list)
    uploads: int = 0
    _preview: Preview | None = None

    def set_files(self, files: dict[str, bytes]) -> None:
        self.files, self.given, self.tables, self._preview = files, {}, [], None

    def give(self, role: str, value: Any) -> None:
        if role == "task" and (roles := self.preview().roles):
            self.given["kind"] = roles.kind  # Or another kind might be proposed for the new task.
        stale = (*_RESETS.get(role, ()), *(["task"] if role == "kind" and value in TASK_PER_CLASS else []))
        self.given = {key: old for key, old in self.given.items() if key not in stale} | {role: value}
        if role in ("outcome", "task", "subject") and "include" in self.given:
            self.given["include"] = [name for name in self.given["include"] if name != value]
        if role == "decimal":
            self.tables = []
        self._preview = None

    def use_features(self, wanted: Sequence[str]) -> None:
        """Remember only the changes, so that the rest is screened afresh when the outcome or the task changes."""
        roles = self.preview().roles
        assert roles
        chosen, before, included = set(wanted), set(roles.features), set(self.given.get("include", ()))
        self.give("include", [name for name in wanted if name not in before or name in included])
        self.give("exclude", [name for name in (*self.given.get("exclude", ()), *roles.features) if name not in chosen])

    def preview(self) -> Preview:
        if self._preview is None:
            now = Preview()
            try:
                self.tables = self.tables or read_files(self.files.items(), self.given.get("decimal"))
                now.use, now.join = propose_arrangement(
                    self.tables, self.given.get("tables", ()), self.given.get("join")
                )
                now.table = combine(self.tables, now.use, now.join)
                given: dict[str, Any] = self.given | {"tables": now.use, "join": now.join}
                now.roles = propose_roles(self.tables, **given)
                now.intake = build(self.tables, now.roles)
            except IntakeError as error:
                now.error = str(error)
            self._preview = now
        return self._preview
