"""A reader for each kind of binary file. Each turns a name, an open file and a decimal mark into sheets."""

import re
import zipfile
from collections.abc import Callable
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
from python_calamine import SheetTypeEnum, load_workbook

from fmlada.intake import limits
from fmlada.intake.sheet import Gathering, Sheets, sheet_of_columns


def _check_range(rows: int, columns: int, subject: str) -> None:
    limits.check_shape(rows, columns, subject)
    limits.SHEET.check(rows * columns, subject)


def _check_unpacked(name: str, file: BinaryIO) -> None:
    with zipfile.ZipFile(file) as archive:
        limits.UNPACKED.check(sum(part.file_size for part in archive.infolist()) / limits.MEGABYTE, f"“{name}”")
        # One stray cell far from the table makes a small file into a huge rectangle.
        for part in archive.namelist():
            with archive.open(part) as stream:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', stream.read(4096))
            if corner:
                columns = sum((letter - 64) * 26**power for power, letter in enumerate(corner[1][::-1]))
                _check_range(int(corner[2]), columns, f"The used range of a sheet in “{name}”")


def read_workbook(name: str, file: BinaryIO, decimal: str | None) -> Sheets:
    if zipfile.is_zipfile(file):
        _check_unpacked(name, file)
    file.seek(0)
    book = load_workbook(file)
    titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    for title in titles:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        _check_range(sheet.height, sheet.width, f"“{title}”")
        if sheet.height:
            # A workbook stores the whole number 7 as 7.0.
            gathered = Gathering(title, decimal)
            gathered.add_rows(
                [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row]
                for row in sheet.iter_rows()
            )
            yield gathered.finish()


def read_parquet(name: str, file: BinaryIO, _decimal: str | None) -> Sheets:
    stored = pq.ParquetFile(file, pre_buffer=False)
    limits.check_shape(stored.metadata.num_rows, stored.metadata.num_columns, f"“{name}”")
    groups = (stored.metadata.row_group(index) for index in range(stored.num_row_groups))
    limits.UNPACKED.check(sum(group.total_byte_size for group in groups) / limits.MEGABYTE, f"“{name}”")
    table = stored.read(use_threads=False)
    yield sheet_of_columns(name, table.column_names, table.columns)


def _statistical(read: Callable[..., Any], **options: bool) -> Callable[[str, BinaryIO, str | None], Sheets]:
    """A reader for a statistics package's files."""

    def read_statistical(name: str, file: BinaryIO, _decimal: str | None) -> Sheets:
        _, about = read(file, metadataonly=True)
        limits.check_shape(about.number_rows or 0, about.number_columns, f"“{name}”")
        most_rows = limits.CELLS.most // about.number_columns + 1  # Not every file states its length.
        file.seek(0)
        frame, _ = read(file, row_limit=most_rows, **options)
        limits.check_shape(len(frame), about.number_columns, f"“{name}”")
        # Stata's usual type has 32 bits. Read as a double, its 5.1 would fall short of a cut-off of 5.1.
        singles = [column for column, kind in about.readstat_variable_types.items() if kind == "float"]
        frame = frame.astype({column: "float32" for column in singles if frame[column].dtype == float})
        yield sheet_of_columns(name, list(map(str, frame)), [_as_arrow(column) for _, column in frame.items()])

    return read_statistical


def read_frame(name: str, frame: pd.DataFrame) -> Sheets:
    """A named index is a column too. Any other only numbers the rows."""
    if any(level is not None for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    limits.check_shape(*frame.shape, f"“{name}”")
    header = [" ".join(map(str, each)) if isinstance(each, tuple) else str(each) for each in frame.columns]
    yield sheet_of_columns(name, header, (_as_arrow(column) for _, column in frame.items()))


def _as_arrow(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _as_arrow(pd.Series(column.cat.categories)).take(
            pa.array(column.cat.codes, mask=column.isna().to_numpy())
        )
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    # Anything else, such as a mixture of words and numbers, is read as it prints.
    return pa.array(column if column.dtype.kind in "fiu" else column.astype("string"))


_LABELS_AS_TEXT = {"apply_value_formats": True, "formats_as_category": False}
read_spss = _statistical(pyreadstat.read_sav, **_LABELS_AS_TEXT)
read_stata = _statistical(pyreadstat.read_dta, **_LABELS_AS_TEXT)
read_sas = _statistical(pyreadstat.read_sas7bdat)
read_sas_transport = _statistical(pyreadstat.read_xport)
