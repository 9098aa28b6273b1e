"""Text files. Python's csv module reads any layout, and Arrow reads the regular middle of a long file far faster."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO, TextIO

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.csv

from fmlada.intake.errors import IntakeError
from fmlada.intake.readers.dialect import Dialect, encoding_notes, wrong_encoding
from fmlada.intake.readers.grid import Grid
from fmlada.intake.readers.sheet import Gathering, Sheets
from fmlada.intake.tables.cells import COMMON_GAPS
from fmlada.intake.tables.column import TEXT

BLOCK = 2**21  # Characters read at a time,
BLOCK_PER_COLUMN = 2**12  # or more, so that a block of a wide table still has hundreds of rows.
_SAMPLE = 200_000  # Bytes from which the encoding is found.
_SNIFFED = 20_000  # Characters from which the separator is found.


def _sample(file: BinaryIO) -> bytes:
    """ASCII tells nothing of the encoding, so the sample starts at the first stretch that has anything else."""
    stretches = enumerate(iter(lambda: file.read(_SAMPLE), b""))
    telling = next((at for at, stretch in stretches if not stretch.isascii()), None)
    file.seek(_SAMPLE * (telling or 0))
    return file.read(2 * _SAMPLE) + file.readline(_SAMPLE)


def _blocks(text: TextIO, size: int) -> Iterator[tuple[str, bool]]:
    """Whole lines, and whether more follow. The last block is never a stub."""
    block = text.read(size) + text.readline()
    while len(ahead := text.read(size) + text.readline()) >= size:
        yield block, True
        block = ahead
    yield block + ahead, False


def _rows(block: str, later: Iterator[tuple[str, bool]], separator: str, sheet: Gathering) -> Iterator[list[str]]:
    """The rows of a block; and of the next, if a quoted cell runs on into it."""
    waiting = deque(io.StringIO(block))

    def lines() -> Iterator[str]:
        while waiting:
            yield waiting.popleft()
            if not waiting:
                waiting.extend(io.StringIO(next(later, ("",))[0]))

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        while waiting:
            yield next(reader)
    except csv.Error:
        raise IntakeError(
            f"“{sheet.name}” has a stray quotation mark or an overlong cell at or before line "
            f"{sheet.layout.seen + reader.line_num}. Remove it."
        ) from None


def _regular(block: str, separator: str, sheet: Gathering) -> list[pa.Array] | None:
    """The block's columns, if each line is one full row, with plain numbers where the rows above had them."""
    last_line = block[block.rfind("\n", 0, -1) :]
    if '"' in block and (' "' in block or last_line.count('"') % 2):  # Here the two parsers would disagree.
        return None
    types = {str(at): pa.float64() if measured else TEXT for at, measured in enumerate(sheet.measured)}
    data = block.encode()
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=list(types), use_threads=False, block_size=len(data)),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=COMMON_GAPS, decimal_point=sheet.decimal or "."),
        )
    except pa.ArrowInvalid:
        return None
    lines = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    return [column.combine_chunks() for column in table.columns] if table.num_rows == lines else None


def read_text(name: str, file: BinaryIO, dialect: Dialect) -> Sheets:
    encoding = dialect.encoding_of(_sample(file))
    if encoding is None:
        raise IntakeError(f"“{name}” is not plain text. Save it as CSV, Excel, Parquet, SPSS, Stata or MATLAB.")
    file.seek(0)
    try:
        with io.TextIOWrapper(file, encoding) as text:
            top = text.readlines(_SNIFFED)
            uncommented = [line for line in top if not line.startswith("#")] or top
            found = clevercsv.Detector().detect("".join(uncommented)[: 10 * _SNIFFED], delimiters=",;\t|")
            if found is None:
                raise IntakeError(
                    f"“{name}” has no clear separator. Save it with commas, semicolons or tabs between cells."
                )
            separator, sheet = found.delimiter or ",", Gathering(name, dialect.decimal)
            text.seek(0)
            blocks = _blocks(
                text, max(BLOCK, BLOCK_PER_COLUMN * max((line.count(separator) for line in top), default=0))
            )
            for block, more in blocks:
                columns = _regular(block, separator, sheet) if more and sheet.measured else None
                if not (columns and sheet.add_regular(columns)):
                    sheet.add_rows(Grid.of_rows(_rows(block, blocks, separator, sheet), name), more)
    except UnicodeError:
        raise wrong_encoding(name, encoding) from None
    if read := sheet.finish():
        yield replace(read, notes=[*encoding_notes(encoding), *read.notes])
