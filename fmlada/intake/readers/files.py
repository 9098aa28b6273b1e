"""Files in, tables out."""

import io
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path, PurePath
from typing import BinaryIO

import pandas as pd
import pyarrow as pa

from fmlada._utils.text import listed
from fmlada.intake import limits
from fmlada.intake.errors import IntakeError
from fmlada.intake.readers import typed
from fmlada.intake.readers.delimited import read_text
from fmlada.intake.readers.dialect import Dialect
from fmlada.intake.readers.matlab import read_matlab
from fmlada.intake.readers.sheet import Sheet
from fmlada.intake.readers.workbook import read_workbook
from fmlada.intake.tables.column import Column
from fmlada.intake.tables.summaries import without_summaries
from fmlada.intake.tables.table import Places, Table, tally, unused
from fmlada.intake.tables.values import with_values

File = str | PathLike[str] | pd.DataFrame | tuple[str, bytes | pd.DataFrame]

# Any other extension is read as text.
_READERS = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
    **dict.fromkeys([".parquet", ".pq"], typed.read_parquet),
    **dict.fromkeys([".sav", ".zsav"], typed.read_spss),
    ".dta": typed.read_stata,
    ".sas7bdat": typed.read_sas,
    ".xpt": typed.read_sas_transport,
    ".mat": read_matlab,
}


def _distinct(choices: Sequence[Sequence[str]]) -> list[str]:
    """Each takes the first of its names that no other may have at that step. What still clashes is numbered."""
    names = [each[0] for each in choices]
    for step in range(1, max(map(len, choices), default=0)):
        uses = Counter(names)
        names = [
            each[min(step, len(each) - 1)] if uses[name] > 1 else name
            for name, each in zip(names, choices, strict=True)
        ]
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name = f"{name} ({len(taken) + 1})"
        taken[name] = None
    return list(taken)


def _file_names(file: File) -> list[str]:
    """Its name alone, then with more and more of its folders."""
    if isinstance(file, pd.DataFrame | tuple):
        return [file[0] if isinstance(file, tuple) else "table"]
    parts = PurePath(file).parts
    return ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)] or ["."]


def _opened(content: str | PathLike[str] | bytes) -> BinaryIO:
    if isinstance(content, bytes):
        return io.BytesIO(content)
    path = Path(content)
    try:
        if path.is_file():
            return path.open("rb")
        with path.open("rb") as pipe:  # Readers go back to the start, which a pipe cannot.
            return io.BytesIO(pipe.read(limits.SIZE.most * limits.MEGABYTE + 1))
    except OSError as error:
        raise IntakeError(f"Cannot open “{content}”: {error.strerror}. Check the path.") from None


def _sheets(name: str, file: File, dialect: Dialect) -> list[Sheet]:
    content = file[1] if isinstance(file, tuple) else file
    if isinstance(content, pd.DataFrame):
        return list(typed.read_frame(name, content, dialect))
    read = _READERS.get(PurePath(_file_names(file)[0]).suffix.lower(), read_text)
    with _opened(content) as stream:
        size = stream.seek(0, io.SEEK_END)
        limits.SIZE.check(size / limits.MEGABYTE, f"“{name}”")
        stream.seek(0)
        try:
            return list(read(name, stream, dialect)) if size else []
        except (IntakeError, KeyboardInterrupt, MemoryError, SystemExit):
            raise
        # Parsers fail in many ways on a damaged file, and a Rust panic is no Exception. Their messages may quote cells.
        except BaseException:
            raise IntakeError(
                f"“{name}” is damaged, locked with a password, or not what its extension says. Save it again as CSV."
            ) from None


def _table(name: str, file: str, sheet: Sheet, is_one_of_several: bool) -> Table:
    header = [" ".join(cell.split()) or f"column {at}" for at, cell in enumerate(sheet.header, start=1)]
    columns: dict[str, Column] = {}
    for heading, column in zip(header, sheet.columns, strict=True):
        columns[unused(heading, columns)] = column
    renamed = [new for old, new in zip(header, columns, strict=True) if old != new]
    notes = [*sheet.notes, *([f"renamed repeated headings to {listed(renamed)}."] if renamed else [])]
    places = Places.within(f"“{file}”" if sheet.name == file else f"sheet “{sheet.name}” in “{file}”", sheet.numbers)
    table = Table(name, (file,), columns, places, tuple(f"“{name}”: {note}" for note in notes))
    table = replace(table, left_out=tally(sheet.left_out), is_sheet=is_one_of_several, hidden=sheet.hidden)
    return with_values(without_summaries(table))


def read_files(
    files: Iterable[File] | pd.DataFrame, decimal: str | None = None, encoding: str | None = None
) -> list[Table]:
    """A table for each file or sheet. A file is a path, a DataFrame, or (name, bytes or DataFrame).

    `decimal` is "." or ",", and `encoding` is the name of a Python codec. Each is detected if it is None.
    """
    given: list[File] = [files] if isinstance(files, pd.DataFrame) else list(files)
    dialect, read, names, cells = Dialect(decimal, encoding), [], [], 0
    for file, file_name in zip(given, _distinct([_file_names(file) for file in given]), strict=True):
        sheets, stem = _sheets(file_name, file, dialect), file_name.removesuffix(PurePath(file_name).suffix)
        if not sheets:
            raise IntakeError(
                f"“{file_name}” has no rows of data. It needs a row of column names, then a row for each record."
            )
        pa.default_memory_pool().release_unused()
        cells += sum(len(sheet.numbers) * len(sheet.columns) for sheet in sheets)
        limits.CELLS.check(cells, "The set of files")
        read += [(file_name, sheet, len(sheets) > 1) for sheet in sheets]
        names += [[sheet.name, f"{stem}: {sheet.name}"] if len(sheets) > 1 else [stem] for sheet in sheets]
    if not read:
        raise IntakeError("There is nothing to read. Give at least one file.")
    return [_table(name, *each) for name, each in zip(_distinct(names), read, strict=True)]


def table_of_frame(frame: pd.DataFrame) -> Table:
    """Its cells are read as a file's are. But every row stays, since a data frame has no titles or totals."""
    sheets = list(typed.read_frame("X", frame.reset_index(drop=True), Dialect(".", None)))
    if not sheets:
        raise IntakeError("X has no rows, or none of the model's columns.")
    columns = dict(zip(sheets[0].header, sheets[0].columns, strict=True))
    return Table("X", ("X",), columns, Places.within("X", sheets[0].numbers))
