"""A file or sheet once it has been read."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property

from fmlada.intake.column import Column, fold
from fmlada.intake.errors import IntakeError, listed

SOURCE = "(file or sheet)"  # The column that stacking adds, to say where each row came from.
_JOINTS = re.compile(r"[\s_.()\[\]]+")


def heading_key(name: str) -> str:
    """What two spellings of one heading share: `Volume (ml)`, `volume_ml` and R's `Volume..ml.`."""
    return _JOINTS.sub(" ", fold(name)).strip() or name


@dataclass(frozen=True, eq=False)
class Table:
    name: str  # The sheet's name in a workbook of several, otherwise the file's without its extension.
    files: tuple[str, ...]
    columns: dict[str, Column]
    log: tuple[str, ...] = ()
    unmatched: dict[str, tuple[str, ...]] = field(default_factory=dict)  # The ids that a join dropped, by table.

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())).missing)

    @cached_property
    def _by_folded_name(self) -> dict[str, str]:
        return {heading_key(name): name for name in reversed(self.columns)}

    def find(self, name: str) -> str | None:
        """This table's spelling of a column's name, if it has that column."""
        return name if name in self.columns else self._by_folded_name.get(heading_key(name))

    def require(self, name: str) -> str:
        found = self.find(name)
        if found is None:
            near = get_close_matches(name, self.columns)
            hint = f"Did you mean {listed(near)}?" if near else f"Its columns are {listed(self.columns)}."
            raise IntakeError(f"“{self.name}” has no column “{name}”. {hint}")
        return found

    def __getitem__(self, name: str) -> Column:
        return self.columns[self.require(name)]

    def read(self, name: str, missing: Mapping[str, Sequence[str]]) -> Column:
        """A column without the values that `missing` lists for it."""
        return self[name].without(missing.get(name, ()))


def unused(name: str, taken: dict[str, Column]) -> str:
    """The name for a column added after `taken`. A repeated name gets the column's position."""
    while name in taken:
        name = f"{name} (column {len(taken) + 1})"
    return name
