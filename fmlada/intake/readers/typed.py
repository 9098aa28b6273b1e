"""Data frames, and the files that store each column with its type: Parquet, SPSS, Stata and SAS."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat

from fmlada._utils.text import listed
from fmlada.intake import limits
from fmlada.intake.readers.dialect import Dialect, encoding_notes, wrong_encoding
from fmlada.intake.readers.sheet import Sheets, sheets_of_columns

_NINES = re.compile(r"9+[6-9]")  # 99, 998 and their like, by which surveys code an answer that was not given.


def _as_arrow(column: pd.Series, decimal: str | None) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = pa.array(column.cat.codes.to_numpy(), mask=column.isna().to_numpy())
        return _as_arrow(pd.Series(column.cat.categories), decimal).take(codes)
    if isinstance(column.dtype, pd.SparseDtype):
        column = pd.Series(column.to_numpy())
    if column.dtype == object:
        column = column.infer_objects()
    if column.dtype == object and decimal == ",":  # Numbers among words must not be taken for thousands.
        column = column.map(lambda cell: str(cell).replace(".", ",") if isinstance(cell, float) else cell, "ignore")
    return pa.array(column if column.dtype.kind in "fiu" else column.astype("string"))


def read_frame(name: str, frame: pd.DataFrame, dialect: Dialect) -> Sheets:
    """A named index is a column too. Any other only numbers the rows."""
    if named := [level for level in frame.index.names if level is not None and level not in frame.columns]:
        frame = frame.reset_index(named)
    limits.check_shape(*frame.shape, f"“{name}”")
    header = [" ".join(map(str, each)) if isinstance(each, tuple) else str(each) for each in frame.columns]
    arrays = [_as_arrow(column, dialect.decimal) for _, column in frame.items()]
    return sheets_of_columns(name, header, arrays, dialect.decimal)


def _holds_one_value(kind: pa.DataType) -> bool:
    kind = getattr(kind, "storage_type", kind)
    binary = (pa.types.is_binary, pa.types.is_large_binary, pa.types.is_fixed_size_binary)
    return not pa.types.is_nested(kind) and not any(test(kind) for test in binary)


def read_parquet(name: str, file: BinaryIO, dialect: Dialect) -> Sheets:
    stored = pq.ParquetFile(file, pre_buffer=False)
    limits.check_shape(stored.metadata.num_rows, stored.metadata.num_columns, f"“{name}”")
    groups = (stored.metadata.row_group(index) for index in range(stored.num_row_groups))
    limits.UNPACKED.check(sum(group.total_byte_size for group in groups) / limits.MEGABYTE, f"“{name}”")
    others = [field.name for field in stored.schema_arrow if not _holds_one_value(field.type)]
    table = stored.read([each for each in stored.schema_arrow.names if each not in others] if others else None, False)
    notes = [f"skipped {listed(others)}, whose cells hold lists, records or bytes."] if others else []
    for sheet in sheets_of_columns(name, table.column_names, table.columns, dialect.decimal):
        yield replace(sheet, notes=[*sheet.notes, *notes])


def _on_scale(labels: Mapping[float, str], plain: np.ndarray) -> list[float]:
    """The labelled values that are points on the scale of the `plain` ones: within it, or its two ends.

    Any other is a code, such as 99 for `Refused`.
    """
    low, high = plain.min(), plain.max()
    reach = max((high - low) / 2, 1)
    values = [value for value in labels if not isinstance(value, str) and (value >= 0 or low < 0)]
    below = [value for value in values if low - reach <= value < low]
    above = [value for value in values if high < value <= high + reach and not _NINES.fullmatch(f"{value:.0f}")]
    ends = sorted(below)[-1:] + sorted(above)[:1]
    points = [*ends, *(value for value in values if low < value < high)]
    return points if len(plain) >= 3 - len(ends) // 2 and len(points) <= len(plain) + 1 else []


def _labelled(column: pd.Series, labels: Mapping[Any, str]) -> pd.Series:
    """Labels stand in for codes, but not for the points of a scale that has only some of its points labelled."""
    plain = column[~column.isin(labels)].dropna().unique()
    points = _on_scale(labels, np.asarray(plain)) if len(plain) and column.dtype.kind in "fiu" else []
    words = {value: label for value, label in labels.items() if value not in points}
    is_code = column.isin(words)
    return column.astype(object).mask(is_code, column.map(words)) if is_code.any() else column


def _text_bytes(frame: pd.DataFrame, about: Any) -> bytes:
    """The text of a file that was read as Latin-1, which keeps every byte."""
    cells = (cell for _, column in frame.items() if column.dtype.kind == "O" for cell in column.unique())
    labels = (label for labels in about.value_labels.values() for label in labels.values())
    texts = map(str, (*frame.columns, *about.column_labels, *labels, *cells))
    return "\n".join(text for text in texts if not text.isascii()).encode("latin-1") or b"a"


def _statistical(read: Callable[..., Any], unstated: bytes | None = None) -> Callable[[str, BinaryIO, Dialect], Sheets]:
    """A reader for a statistics package's files. Those whose start matches `unstated` do not state their encoding."""

    def read_as(name: str, file: BinaryIO, encoding: str | None) -> tuple[pd.DataFrame, Any]:
        file.seek(0)
        _, about = read(file, metadataonly=True, encoding=encoding)
        limits.check_shape(about.number_rows or 0, about.number_columns, f"“{name}”")
        file.seek(0)  # Not every file states its length, so the rows are limited too.
        return read(file, row_limit=limits.CELLS.most // about.number_columns + 1, encoding=encoding)

    def read_statistical(name: str, file: BinaryIO, dialect: Dialect) -> Sheets:
        is_unstated = unstated is not None and re.match(unstated, file.read(40))
        frame, about = read_as(name, file, "latin1" if is_unstated else dialect.encoding)
        encoding = dialect.encoding_of(_text_bytes(frame, about)) if is_unstated else dialect.encoding
        if is_unstated and encoding != "ascii":
            try:
                frame, about = read_as(name, file, encoding)
            except (pyreadstat.ReadstatError, UnicodeError):
                raise wrong_encoding(name, encoding) from None
        for heading, kind in about.readstat_variable_types.items():
            # Stata's usual type has 32 bits. Read as a double, its 5.1 would fall short of a cut-off of 5.1.
            if kind == "float" and frame[heading].dtype == float:
                frame[heading] = frame[heading].astype("float32")
        for heading, labels in about.variable_value_labels.items():
            frame[heading] = _labelled(frame[heading], labels)
        for sheet in read_frame(name, frame, dialect):
            yield replace(sheet, notes=[*sheet.notes, *encoding_notes(encoding or "ascii")])

    return read_statistical


read_spss = _statistical(pyreadstat.read_sav)
read_stata = _statistical(pyreadstat.read_dta, unstated=rb"(?!<stata_dta><header><release>(118|119|12))")
read_sas = _statistical(pyreadstat.read_sas7bdat)
read_sas_transport = _statistical(pyreadstat.read_xport, unstated=b"")
