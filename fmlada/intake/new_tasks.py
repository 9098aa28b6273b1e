"""Say which of a model's tasks each new row is from. A column outranks a file's name and a task given for all rows."""

from collections.abc import Collection, Sequence

import numpy as np

from fmlada.arrays import Ints
from fmlada.intake import names
from fmlada.intake.column import Column
from fmlada.intake.errors import IntakeError, QuestionError, listed
from fmlada.intake.table import SOURCE, Table

SITE = "site"  # What to call the task's column, for a model that had a file or sheet for each task.


def find_task_column(table: Table, heading: str, tasks: Sequence[str], features: Collection[str]) -> str | None:
    """Rows that came in a file for each site may now have a column for it: known by its values, else its heading."""
    if heading != SOURCE:
        return table.find(heading)
    taken = {SOURCE, *map(table.find, features)}
    free = [name for name in table.columns if name not in taken]
    headed = names.named(free, *names.TASK)
    worded = [name for name in free if not table[name].is_numeric and table[name].spellings <= 2 * len(tasks)]
    naming = (name for name in (*headed, *worded) if (table[name].ids.index_in(tasks) >= 0).any())
    return table.find(SITE) if table.find(SITE) in free else next(naming, next(iter(headed), None))


def task_of_rows(table: Table, column: str | None, heading: str | None, tasks: Sequence[str], task: str | None) -> Ints:
    """`task` serves the rows that name no known task. It is an error if a row names another."""
    ids = (table[column] if column else Column.filled(None, table.rows)).ids
    index, known = ids.index_in(tasks), listed(tasks, most=30)
    if task is not None:
        given = int(Column.filled(task, 1).ids.index_in(tasks)[0])
        if given < 0:
            raise IntakeError(f"The rows were given an unknown task, “{task}”. Choose from {known}.")
        if (others := (index >= 0) & (index != given)).any():
            row = int(others.argmax())
            raise IntakeError(
                f"The task “{task}” was given, but “{column}” says “{tasks[index[row]]}” in "
                f"{table.place(row, column)}. Give no task, or remove that column."
            )
        return np.full(table.rows, given)
    if heading == SOURCE:
        sources = table[SOURCE] if table.find(SOURCE) else Column.filled(table.name, table.rows)
        index = np.where(ids.of_row < 0, sources.ids.index_in(tasks), index)
    if (index >= 0).all():
        return index
    row = int((index < 0).argmax())
    if column is None:
        absent = SITE if heading == SOURCE else heading
        fault = f"“{table.name}” has no column “{absent}” to say which of {known} each row is from. Add one"
    else:
        what = "no task" if ids.of_row[row] < 0 else f"an unknown task, “{ids.names[ids.of_row[row]]}”,"
        fault = f"There is {what} in {table.place(row, column)}. Give it one of {known}"
    raise QuestionError(f"{fault}, or choose one task for all the rows.", "task", "--task NAME")
