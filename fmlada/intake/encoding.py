"""Turn a table's raw columns into a feature matrix, the same way when fitting and when scoring."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from fmlada.arrays import Bools, Floats, Ints
from fmlada.intake import limits, names
from fmlada.intake.column import Column, Labels
from fmlada.intake.errors import IntakeError, counted, listed
from fmlada.intake.table import SOURCE, Table

_AT_A_TIME = 8  # Columns encoded together: a cache line of each row, and no second copy of the whole table.


@dataclass(frozen=True)
class Input:
    """A raw column. Numbers give one feature; two categories give one 0/1 feature, and more give one each."""

    column: str
    categories: tuple[str, ...] = ()  # Empty for numbers.
    missing: tuple[str, ...] = ()

    @classmethod
    def learn(cls, name: str, column: Column, categorical: bool, missing: tuple[str, ...]) -> Self:
        column = column.without(missing)
        if column.is_numeric and not categorical:
            return cls(name, (), missing)
        limits.CATEGORIES.check(len(column.labels.names), f"The column “{name}”")
        return cls(name, column.labels.names, missing)

    @property
    def shown(self) -> tuple[str, ...]:
        """The categories that have a feature."""
        return self.categories[1:] if len(self.categories) == 2 else self.categories

    @property
    def features(self) -> list[str]:
        return [f"{self.column} = {name}" for name in self.shown] or [self.column]

    def encode(self, column: Column) -> tuple[Floats, str | None]:
        """(features, rows), and a warning if some cells could not be used."""
        column = column.without(self.missing)
        if self.categories:
            index = column.labels.index_in(self.categories)
            shown = np.arange(len(self.categories) - len(self.shown), len(self.categories))
            values = np.where(index < 0, np.nan, index == shown[:, None])
            strange, expected = (index < 0) & ~column.missing, f"one of {listed(self.categories)}"
        else:
            values, strange, expected = column.numbers[None], column.words, "a number"
        if not strange.any():
            return values, None
        return values, (
            f"“{self.column}”: read {counted(strange.sum(), 'cell')} as missing for not being {expected}, "
            f"first in data row {strange.argmax() + 1}."
        )


@dataclass(frozen=True)
class Encoded:
    X: Floats  # (rows, features), a row for each of the table's; NaN is missing.
    task: Ints | None  # None if every task applies to every row, as stages do.
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Encoding:
    """Names, categories and missing codes only: it holds nobody's row."""

    inputs: tuple[Input, ...]
    tasks: tuple[str, ...]
    task_column: str | None

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(name for each in self.inputs for name in each.features)

    def matrix(self, table: Table, kept: Bools | None = None) -> tuple[Floats, tuple[str, ...]]:
        """(rows, features), and warnings. With `kept`, only those rows."""
        if absent := [each.column for each in self.inputs if not table.find(each.column)]:
            raise IntakeError(f"“{table.name}” lacks {listed(absent)}. Add each as a column, even an empty one.")
        limits.CELLS.check(table.rows * len(self.features), "The table, with its categories encoded,")
        rows = slice(None) if kept is None or kept.all() else kept
        X, filled, warnings = np.empty((table.rows if kept is None else kept.sum(), len(self.features))), 0, []
        for start in range(0, len(self.inputs), _AT_A_TIME):
            encoded = [each.encode(table[each.column]) for each in self.inputs[start : start + _AT_A_TIME]]
            block = np.vstack([values[:, rows] for values, _ in encoded])
            X[:, filled : filled + len(block)] = block.T
            filled += len(block)
            warnings += [warning for _, warning in encoded if warning]
        return X, tuple(warnings)

    def apply(self, table: Table, task: str | None = None) -> Encoded:
        """Encode new rows, finding columns by name. `task` puts all the rows in the task of that name."""
        X, warnings = self.matrix(table)
        return Encoded(X, self._task_of_rows(table, task), warnings)

    def _tasks_named_in(self, table: Table) -> Labels:
        """Rows that came in a file or sheet for each site may now come in one table, with a column for the site."""
        if self.task_column != SOURCE and table.find(str(self.task_column)):
            return table[str(self.task_column)].ids
        sources = table[SOURCE] if table.find(SOURCE) else Column.filled(table.name, table.rows)
        columns = [table[name] for name in names.named(table.columns, *names.TASK)]
        for column in [sources, *columns] if self.task_column == SOURCE else []:
            if (column.ids.index_in(self.tasks) >= 0).any():
                return column.ids
        heading = "site" if self.task_column == SOURCE else self.task_column
        raise IntakeError(
            f"“{table.name}” has no column “{heading}” to say which of {listed(self.tasks, most=30)} each row is from. "
            "Add one, or choose one task for all the rows."
        )

    def _task_of_rows(self, table: Table, task: str | None) -> Ints | None:
        if task is None and not self.task_column:
            return np.zeros(table.rows, dtype=int) if len(self.tasks) == 1 else None
        ids = self._tasks_named_in(table) if task is None else Column.filled(task, table.rows).ids
        index = ids.index_in(self.tasks)
        if (index < 0).any():
            row = int((index < 0).argmax())
            fault = "has no task" if ids.of_row[row] < 0 else f"is from an unknown task, “{ids.names[ids.of_row[row]]}”"
            raise IntakeError(f"Data row {row + 1} {fault}. Give it one of {listed(self.tasks, most=30)}.")
        return index

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        inputs = (Input(each["column"], tuple(each["categories"]), tuple(each["missing"])) for each in values["inputs"])
        return cls(tuple(inputs), tuple(values["tasks"]), values["task_column"])
