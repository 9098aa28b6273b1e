"""The one shape that data has once it is inside the package."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fmlada.arrays import Bools, Floats, Ints


def rows_of_each(group: Ints, groups: int) -> list[Ints]:
    """The row numbers of group 0, of group 1, and so on."""
    return np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group, minlength=groups))[:-1])


@dataclass(frozen=True)
class About:
    """What a page says of a study."""

    title: str
    description: str
    source: str
    simulated: bool
    outcome: str = ""  # The outcome's column, if the study came from files.


@dataclass(frozen=True)
class Stages:
    """The diagnosis behind each row, for a study whose tasks are stages of one disease.

    `names` holds the tasks' stages in the order of the tasks, then the controls if there are any.
    """

    names: tuple[str, ...]
    of_row: Ints
    record: Ints  # Copies of one record in several tasks have the same number.

    def first_rows(self) -> Ints:
        """One row for each record."""
        return np.unique(self.record, return_index=True)[1]


@dataclass(frozen=True, eq=False)
class Study:
    """The rows of all tasks, stacked. A record that serves several tasks has a row in each."""

    X: Floats  # (rows, features); NaN is a missing value.
    y: Floats  # -1 or +1, or any number if `classes` is None.
    task: Ints  # Index into `tasks`.
    subject: Ints  # Rows of one person have the same number, from 0, across all tasks.
    features: tuple[str, ...]
    tasks: tuple[str, ...]
    classes: tuple[str, str] | None  # The names of -1 and +1; None for a continuous outcome.
    about: About | None = None
    stages: Stages | None = None
    truth: Floats | None = None  # (features, tasks): the weights that a simulation planted.

    @property
    def subject_count(self) -> int:
        return int(np.count_nonzero(np.bincount(self.subject)))

    def task_rows(self, among: Bools | None = None) -> list[Ints]:
        """The row numbers of each task."""
        every = rows_of_each(self.task, len(self.tasks))
        return every if among is None else [rows[among[rows]] for rows in every]

    def people_per_task(self) -> Ints:
        pairs = np.unique(self.subject * len(self.tasks) + self.task)
        return np.bincount(pairs % len(self.tasks), minlength=len(self.tasks))

    def class_counts(self) -> Ints:
        """(tasks, 2): how many people are of each class in each task."""
        pairs = np.sort(self.subject * 2 * len(self.tasks) + 2 * self.task + (self.y > 0))
        cells = pairs[np.diff(pairs, prepend=-1) > 0] % (2 * len(self.tasks))
        return np.bincount(cells, minlength=2 * len(self.tasks)).reshape(-1, 2)

    def take(self, rows: Ints | Bools) -> Self:
        """The same study with only these rows. It keeps every task, even one left empty."""
        stages = self.stages and Stages(self.stages.names, self.stages.of_row[rows], self.stages.record[rows])
        return replace(
            self,
            X=self.X[rows],
            y=self.y[rows],
            task=self.task[rows],
            subject=self.subject[rows],
            stages=stages,
        )
