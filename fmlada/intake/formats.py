"""One reader for each kind of file. Each turns a name and bytes into sheets of text."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from typing import Any

import chardet
import clevercsv
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
from python_calamine import SheetTypeEnum, load_workbook

from fmlada.intake import limits
from fmlada.intake.cells import trimmed
from fmlada.intake.column import TEXT
from fmlada.intake.errors import IntakeError
from fmlada.intake.layout import Sheet, sheet_of_rows

Sheets = Iterator[Sheet | None]
_SNIFFED = 20_000  # Characters from which the separator is found.


def read_text(name: str, data: bytes) -> Sheets:
    encoding = chardet.detect(data, max_bytes=len(data), prefer_superset=True)["encoding"]
    if encoding is None:
        raise IntakeError(f"“{name}” is not plain text. Save it as CSV, Excel, Parquet, SPSS, Stata or MATLAB.")
    lines = io.TextIOWrapper(io.BytesIO(data), encoding)
    dialect = clevercsv.Detector().detect("".join(lines.readlines(_SNIFFED))[: 10 * _SNIFFED], delimiters=",;\t|")
    if dialect is None:
        raise IntakeError(f"“{name}” has no clear separator. Save it with commas, semicolons or tabs between cells.")
    lines.seek(0)
    rows = csv.reader(lines, delimiter=dialect.delimiter or ",", skipinitialspace=True, strict=True)
    try:
        yield sheet_of_rows(name, rows)
    except UnicodeError:
        raise IntakeError(f"“{name}” is not in one text encoding throughout. Save it again as UTF-8 CSV.") from None
    except csv.Error:
        raise IntakeError(
            f"“{name}” has a stray quotation mark or an overlong cell at or before line {rows.line_num}. Remove it."
        ) from None


def _check_unpacked(name: str, data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.UNPACKED.check(sum(part.file_size for part in archive.infolist()) / limits.MEGABYTE, f"“{name}”")
        # One stray cell far from the table makes a small file into a huge rectangle.
        for part in archive.namelist():
            with archive.open(part) as stream:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', stream.read(4096))
            if corner:
                columns = sum((letter - 64) * 26**power for power, letter in enumerate(corner[1][::-1]))
                limits.check_shape(int(corner[2]), columns, f"The used range of a sheet in “{name}”")


def read_workbook(name: str, data: bytes) -> Sheets:
    if zipfile.is_zipfile(io.BytesIO(data)):
        _check_unpacked(name, data)
    book = load_workbook(io.BytesIO(data))
    titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    for title in titles:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        limits.check_shape(sheet.height, sheet.width, f"“{title}”")
        if sheet.height:
            # A workbook stores the whole number 7 as 7.0.
            rows = (
                [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row]
                for row in sheet.iter_rows()
            )
            yield sheet_of_rows(title, rows)


def sheet_of_columns(name: str, header: list[str], columns: list[pa.Array]) -> Sheet | None:
    """A sheet from Arrow arrays of any type."""
    texts = [column.cast(TEXT) for column in columns]
    cells = pa.concat_arrays([pa.array([], TEXT), *texts])
    return Sheet(name, header, trimmed(cells), decimal=".") if len(cells) else None


def read_parquet(name: str, data: bytes) -> Sheets:
    file = pq.ParquetFile(pa.BufferReader(data))
    limits.check_shape(file.metadata.num_rows, file.metadata.num_columns, f"“{name}”")
    groups = (file.metadata.row_group(index) for index in range(file.num_row_groups))
    limits.UNPACKED.check(sum(group.total_byte_size for group in groups) / limits.MEGABYTE, f"“{name}”")
    table = file.read()
    yield sheet_of_columns(name, table.column_names, [column.combine_chunks() for column in table.columns])


def _statistical(read: Callable[..., Any], **options: bool) -> Callable[[str, bytes], Sheets]:
    """A reader for a statistics package's files."""

    def read_statistical(name: str, data: bytes) -> Sheets:
        _, about = read(io.BytesIO(data), metadataonly=True)
        limits.check_shape(about.number_rows or 0, about.number_columns, f"“{name}”")
        most_rows = limits.CELLS.most // about.number_columns + 1  # Not every file states its length.
        frame, _ = read(io.BytesIO(data), row_limit=most_rows, **options)
        limits.check_shape(len(frame), about.number_columns, f"“{name}”")
        yield sheet_of_columns(name, list(map(str, frame)), [_as_arrow(column) for _, column in frame.items()])

    return read_statistical


def _as_arrow(column: pd.Series) -> pa.Array:
    # Where only some values have a label, a column mixes words and numbers.
    return pa.array(column.astype("string") if column.dtype == object else column)


_LABELS_AS_TEXT = {"apply_value_formats": True, "formats_as_category": False}
read_spss = _statistical(pyreadstat.read_sav, **_LABELS_AS_TEXT)
read_stata = _statistical(pyreadstat.read_dta, **_LABELS_AS_TEXT)
read_sas = _statistical(pyreadstat.read_sas7bdat)
read_sas_transport = _statistical(pyreadstat.read_xport)
