"""Files in, tables out."""

import io
from collections.abc import Iterable
from functools import partial
from os import PathLike
from pathlib import Path, PurePath
from typing import BinaryIO

import pandas as pd
import pyarrow as pa

from fmlada.intake import formats, limits
from fmlada.intake.column import Column
from fmlada.intake.delimited import read_text
from fmlada.intake.errors import IntakeError, counted, listed
from fmlada.intake.matlab import read_matlab
from fmlada.intake.sheet import Sheet
from fmlada.intake.table import LeftOut, Places, Table, tally, unused

File = str | PathLike[str] | tuple[str, bytes] | pd.DataFrame | tuple[str, pd.DataFrame]

# Any other extension is read as text.
_READERS = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], formats.read_workbook),
    **dict.fromkeys([".parquet", ".pq"], formats.read_parquet),
    **dict.fromkeys([".sav", ".zsav"], formats.read_spss),
    ".dta": formats.read_stata,
    ".sas7bdat": formats.read_sas,
    ".xpt": formats.read_sas_transport,
    ".mat": read_matlab,
}


def _opened(file: str | PathLike[str] | tuple[str, bytes]) -> tuple[str, BinaryIO]:
    if isinstance(file, tuple):
        return file[0], io.BytesIO(file[1])
    path = Path(file)
    try:
        if path.is_file():
            return path.name, path.open("rb")
        with path.open("rb") as pipe:  # Readers go back to the start, which a pipe cannot.
            return path.name, io.BytesIO(pipe.read(limits.SIZE.most * limits.MEGABYTE + 1))
    except OSError as error:
        raise IntakeError(f"Cannot open “{file}”: {error.strerror}. Check the path.") from None


def _sheets(name: str, file: BinaryIO, decimal: str | None, encoding: str | None) -> list[Sheet]:
    size = file.seek(0, io.SEEK_END)
    limits.SIZE.check(size / limits.MEGABYTE, f"“{name}”")
    file.seek(0)
    read = _READERS.get(PurePath(name).suffix.lower(), partial(read_text, encoding=encoding))
    try:
        sheets = [sheet for sheet in read(name, file, decimal) if sheet] if size else []
    except (IntakeError, KeyboardInterrupt, MemoryError, SystemExit):
        raise
    # Parsers fail in many ways on a damaged file, and a Rust panic is no Exception. Their messages may quote cells.
    except BaseException:
        raise IntakeError(
            f"“{name}” is damaged, locked with a password, or not what its extension says. Save it again as CSV."
        ) from None
    return sheets


def _table(name: str, file: str, sheet: Sheet) -> Table:
    header = [" ".join(cell.split()) or f"column {at}" for at, cell in enumerate(sheet.header, start=1)]
    columns: dict[str, Column] = {}
    for heading, column in zip(header, sheet.columns, strict=True):
        columns[unused(heading, columns)] = column
    renamed = [new for old, new in zip(header, columns, strict=True) if old != new]
    notes = [*sheet.notes, *([f"renamed repeated headings to {listed(renamed)}."] if renamed else [])]
    bounds = (
        f"“{heading}”: kept {counted(count, 'bound')} written with < or > as the number itself."
        for heading, count in zip(header, sheet.bounds, strict=True)
        if count
    )
    places = Places.within(f"“{file}”" if sheet.name == file else f"sheet “{sheet.name}” in “{file}”", sheet.numbers)
    log = (*(f"“{name}”: {note}" for note in notes), *bounds)
    return Table(name, (file,), columns, places, log, left_out=tally(LeftOut(*each) for each in sheet.left_out))


def _read(file: File, decimal: str | None, encoding: str | None) -> tuple[str, list[Sheet]]:
    if isinstance(file, pd.DataFrame):
        file = ("table", file)
    if isinstance(file, tuple) and isinstance(file[1], pd.DataFrame):
        name, sheets = file[0], [sheet for sheet in formats.read_frame(file[0], file[1]) if sheet]
    else:
        name, stream = _opened(file)
        with stream:
            sheets = _sheets(name, stream, decimal, encoding)
    if not sheets:
        raise IntakeError(f"“{name}” has no rows of data. It needs a row of column names, then a row for each record.")
    return name, sheets


def read_files(files: Iterable[File], decimal: str | None = None, encoding: str | None = None) -> list[Table]:
    """A table for each file or sheet. A file is a path or (name, bytes). `decimal` is "." or ",", or None to detect."""
    if decimal not in (None, ".", ","):
        raise IntakeError(f"The decimal mark must be a point or a comma, not “{decimal}”.")
    tables: dict[str, Table] = {}
    files = [files] if isinstance(files, pd.DataFrame) else files
    for file in files:
        file_name, sheets = _read(file, decimal, encoding)
        for sheet in sheets:
            name = sheet.name if len(sheets) > 1 else PurePath(file_name).stem
            while name in tables:
                name = f"{name} ({len(tables) + 1})"
            tables[name] = _table(name, file_name, sheet)
        pa.default_memory_pool().release_unused()
        limits.CELLS.check(sum(table.rows * len(table.columns) for table in tables.values()), "The set of files")
    if not tables:
        raise IntakeError("There is nothing to read. Give at least one file.")
    return list(tables.values())
