"""The options that mend a table, for a study and for new rows. Their names are the keys of `Corrections.from_dict`."""

from typing import Any

import click

_OPTIONS = (
    ("--merge-columns", "HEADING NEW", (str, str), "Read this heading as another."),
    ("--merge-values", "COL VALUE NEW", (str, str, str), "In this column, read this value as another."),
    ("--blank", "COL VALUE", (str, str), "In this column, a blank means this value, such as no."),
    ("--drop", "COL VALUE", (str, str), "Drop the rows that have this value."),
    ("--drop-row", "TABLE N", (str, int), "Drop row N of a sheet, or of a file named without its extension."),
    ("--as-is", "COL", str, "This column's extreme numbers are real, and its categories all differ."),
)


def correction_options(command: Any) -> Any:
    for name, metavar, kinds, help in reversed(_OPTIONS):
        command = click.option(name, metavar=metavar, type=kinds, multiple=True, help=f"{help} Repeatable.")(command)
    return command


def take_corrections(given: dict[str, Any]) -> dict[str, Any]:
    """Removes these options from `given`."""
    keys = (name.removeprefix("--").replace("-", "_") for name, *_ in _OPTIONS)
    return {key: given.pop(key) for key in keys if key in given}
