"""Files in, tables out."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path, PurePath

from fmlada.intake import formats, limits
from fmlada.intake.cells import decimal_mark, read_cells, split_columns
from fmlada.intake.column import Column
from fmlada.intake.errors import IntakeError, listed
from fmlada.intake.layout import Sheet
from fmlada.intake.matlab import read_matlab
from fmlada.intake.table import Table, unused

File = str | PathLike[str] | tuple[str, bytes]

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


def _contents(file: File) -> tuple[str, bytes]:
    if isinstance(file, tuple):
        return file
    try:
        with open(file, "rb") as stream:
            return Path(file).name, stream.read(limits.SIZE.most * limits.MEGABYTE + 1)
    except OSError as error:
        raise IntakeError(f"Cannot open “{file}”: {error.strerror}. Check the path.") from None


def _sheets(name: str, data: bytes) -> list[Sheet]:
    limits.SIZE.check(len(data) / limits.MEGABYTE, f"“{name}”")
    read = _READERS.get(PurePath(name).suffix.lower(), formats.read_text)
    try:
        sheets = [sheet for sheet in read(name, data) if sheet] if data else []
    except (IntakeError, KeyboardInterrupt, SystemExit):
        raise
    # Parsers fail in many ways on a damaged file, and a Rust panic is no Exception. Their messages may quote cells.
    except BaseException:
        raise IntakeError(
            f"“{name}” is damaged, locked with a password, or not what its extension says. Save it again as CSV."
        ) from None
    if not sheets:
        raise IntakeError(f"“{name}” has no rows of data. It needs a row of column names, then a row for each record.")
    return sheets


def _table(name: str, file: str, sheet: Sheet, decimal: str | None) -> Table:
    decimal = sheet.decimal or decimal or decimal_mark(sheet.cells, sheet.name)
    header = [" ".join(cell.split()) or f"column {at}" for at, cell in enumerate(sheet.header, start=1)]
    parts, bounds = split_columns(read_cells(sheet.cells, decimal), header)
    columns: dict[str, Column] = {}
    for heading, column in zip(header, parts, strict=True):
        columns[unused(heading, columns)] = column
    renamed = [new for old, new in zip(header, columns, strict=True) if old != new]
    notes = [*sheet.notes, *(["read commas as decimal marks."] if decimal == "," else [])]
    notes += [f"renamed repeated headings to {listed(renamed)}."] if renamed else []
    return Table(name, (file,), columns, (*(f"“{name}”: {note}" for note in notes), *bounds))


def read_files(files: Iterable[File], decimal: str | None = None) -> list[Table]:
    """A table for each file or sheet. A file is a path or (name, bytes). `decimal` is "." or ",", or None to detect."""
    if decimal not in (None, ".", ","):
        raise IntakeError(f"The decimal mark must be a point or a comma, not “{decimal}”.")
    tables: dict[str, Table] = {}
    for file in files:
        file_name, data = _contents(file)
        sheets = _sheets(file_name, data)
        for sheet in sheets:
            name = sheet.name if len(sheets) > 1 else PurePath(file_name).stem
            while name in tables:
                name = f"{name} ({len(tables) + 1})"
            tables[name] = _table(name, file_name, sheet, decimal)
        limits.CELLS.check(sum(table.rows * len(table.columns) for table in tables.values()), "The set of files")
    if not tables:
        raise IntakeError("There is nothing to read. Give at least one file.")
    return list(tables.values())
