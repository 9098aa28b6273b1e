"""A file or sheet once it has been read."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fmlada._utils.text import listed
from fmlada._utils.typing import Bools, Ints
from fmlada.intake.errors import IntakeError
from fmlada.intake.tables.column import Column, fold

SOURCE = "(file or sheet)"  # The column that stacking adds, to say where each row came from.
NOTES = "totals, notes or comments"  # A reason for leaving rows out.
GROUP_JOINT = ": "  # Between the parts of a heading that was written on several rows.
_JOINTS = re.compile(r"[\s_.:()\[\]]+")


def heading_key(name: str) -> str:
    """What two spellings of one heading share: `Volume (ml)`, `volume_ml` and R's `Volume..ml.`."""
    return _JOINTS.sub(" ", fold(name)).strip() or name


class LeftOut(NamedTuple):
    reason: str  # Reads on from "12 rows: ", as in "totals or notes".
    rows: int
    lost: bool = False  # Whether they are records that the study goes without.


def tally(counts: Iterable[LeftOut]) -> tuple[LeftOut, ...]:
    """Each reason once, and none that has no rows."""
    totals: Counter[tuple[str, bool]] = Counter()
    for reason, rows, lost in counts:
        totals[reason, lost] += int(rows)
    return tuple(LeftOut(reason, rows, lost) for (reason, lost), rows in totals.items() if rows)


@dataclass(frozen=True, eq=False)
class Places:
    """Where each row stands in the user's files."""

    sources: tuple[str, ...]  # Files and sheets, as a message names them.
    source: Ints
    number: Ints  # From 1, as a spreadsheet shows it.

    @classmethod
    def within(cls, source: str, numbers: Ints) -> "Places":
        return cls((source,), np.zeros(len(numbers), dtype=int), numbers)

    @classmethod
    def stacked(cls, parts: Sequence["Places"]) -> "Places":
        starts = np.cumsum([0, *(len(part.sources) for part in parts[:-1])])
        return cls(
            tuple(source for part in parts for source in part.sources),
            np.concatenate([part.source + start for part, start in zip(parts, starts, strict=True)]),
            np.concatenate([part.number for part in parts]),
        )

    def take(self, rows: Ints) -> "Places":
        return Places(self.sources, self.source[rows], self.number[rows])


@dataclass(frozen=True, eq=False)
class Table:
    name: str  # The sheet's name in a workbook of several, otherwise the file's without its extension.
    files: tuple[str, ...]
    columns: dict[str, Column]
    places: Places
    log: tuple[str, ...] = ()
    unmatched: dict[str, tuple[str, ...]] = field(default_factory=dict)  # The ids that a join dropped, by table.
    left_out: tuple[LeftOut, ...] = ()
    moved: dict[str, Places] = field(default_factory=dict)  # For columns whose cells came from other rows or tables.
    is_sheet: bool = False  # One of several in a workbook, so it may not be meant for the study.
    hidden: bool = False

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())).missing)

    @property
    def rows_read(self) -> int:
        """Every row of the files that holds anything, but for each table's row of headings."""
        return self.rows + sum(each.rows for each in self.left_out)

    @property
    def percent(self) -> tuple[str, ...]:
        """The columns whose percent signs were read as fractions."""
        return tuple(name for name, column in self.columns.items() if column.percent)

    def place(self, row: int, column: str | None = None) -> str:
        """Such as `row 14 of sheet “Leeds” in “trial.xlsx”`. After a join, that depends on the column."""
        places = self.moved.get(column or "", self.places)
        return f"row {places.number[row]} of {places.sources[places.source[row]]}"

    def take(self, rows: Ints | Bools, reason: str, lost: bool = True) -> "Table":
        """Only these rows, given as a mask or as distinct positions. The others are counted under `reason`."""
        if rows.dtype == bool and rows.all():
            return self
        kept = np.arange(self.rows)[rows]
        taken = {places: places.take(kept) for places in {self.places, *self.moved.values()}}
        return replace(
            self,
            columns={name: column.take(kept) for name, column in self.columns.items()},
            places=taken[self.places],
            left_out=tally([*self.left_out, LeftOut(reason, self.rows - len(kept), lost)]),
            moved={name: taken[places] for name, places in self.moved.items()},
        )

    @cached_property
    def _by_folded_name(self) -> dict[str, str]:
        """A heading under a group, such as `Serum: Na`, also answers to its last part if no other has that."""
        grouped = {name: heading_key(name.rpartition(GROUP_JOINT)[2]) for name in self.columns if GROUP_JOINT in name}
        uses = Counter(grouped.values())
        short = {key: name for name, key in grouped.items() if uses[key] == 1}
        return short | {heading_key(name): name for name in reversed(self.columns)}

    @cached_property
    def headings(self) -> frozenset[str]:
        """In the spelling that all tables share."""
        return frozenset(map(heading_key, self.columns))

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
