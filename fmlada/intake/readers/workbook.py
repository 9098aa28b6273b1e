"""Excel and OpenDocument workbooks."""

import re
import zipfile
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO
from xml.etree import ElementTree

import numpy as np
from python_calamine import CalamineSheet, SheetTypeEnum, SheetVisibleEnum, load_workbook

from fmlada.intake import limits
from fmlada.intake.readers.dialect import Dialect
from fmlada.intake.readers.grid import Grid
from fmlada.intake.readers.sheet import Gathering, Sheets

Merge = tuple[tuple[int, int], tuple[int, int]]  # The row and column, from 0, of its first cell and of its last.
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def _check_range(rows: int, columns: int, subject: str) -> None:
    limits.check_shape(rows, columns, subject)
    limits.SHEET.check(rows * columns, subject)


def _check_unpacked(name: str, archive: zipfile.ZipFile) -> None:
    limits.UNPACKED.check(sum(part.file_size for part in archive.infolist()) / limits.MEGABYTE, f"“{name}”")
    # One stray cell far from the table makes a small file into a huge rectangle.
    for part in archive.namelist():
        with archive.open(part) as stream:
            corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', stream.read(4096))
        if corner:
            columns = sum((letter - 64) * 26**power for power, letter in enumerate(corner[1][::-1]))
            _check_range(int(corner[2]), columns, f"The used range of a sheet in “{name}”")


def _ods_merges(content: bytes) -> dict[str, list[Merge]]:
    """The cells that are merged downwards, by sheet. Calamine finds them in every format but this one."""
    merges = defaultdict(list)
    for sheet in ElementTree.fromstring(content).iter(f"{_ODS}table") if b"number-rows-spanned" in content else ():
        row = 0
        for cells in sheet.iter(f"{_ODS}table-row"):
            column = 0
            for cell in cells:
                if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    merges[sheet.attrib[f"{_ODS}name"]].append(((row, column), (row + height - 1, column)))
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            row += int(cells.get(f"{_ODS}number-rows-repeated", 1))
    return merges


def _may_merge(archive: zipfile.ZipFile) -> bool:
    """Calamine reads a sheet a second time to find its merged cells, which most workbooks can be spared."""
    parts = (part for part in archive.namelist() if part.endswith((".xml", ".bin")))
    return any(part.endswith("workbook.bin") or b"mergeCell" in archive.read(part) for part in parts)


def _rows(sheet: CalamineSheet, merges: list[Merge]) -> Iterator[list[Any]]:
    """From the sheet's first row and its first used column. A cell that is merged downwards is in each of its rows."""
    starting, left = defaultdict(list), sheet.start[1] if sheet.start else 0
    for (top, column), (bottom, _) in merges:
        if 0 <= column - left < sheet.width:
            starting[top].append((column - left, bottom))
    held: dict[int, tuple[Any, int]] = {}
    for at, row in enumerate(sheet.iter_rows()):
        if held and any(cell != "" for cell in row):  # Or a merged title would be there twice.
            for column, (cell, bottom) in held.items():
                if at <= bottom:
                    row[column] = cell
        held |= {column: (row[column], bottom) for column, bottom in starting.get(at, ())}
        yield row


def _grid(rows: Iterator[list[Any]], name: str) -> Grid:
    numbers = array("d")

    def texts() -> Iterator[list[str]]:
        for row in rows:
            numbers.extend([cell if type(cell) in (float, int) else np.nan for cell in row])
            # A workbook stores the whole number 7 as 7.0.
            yield [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row]

    grid = Grid.of_rows(texts(), name)
    return replace(grid, typed=np.asarray(numbers))


def read_workbook(name: str, file: BinaryIO, dialect: Dialect) -> Sheets:
    ods_merges: dict[str, list[Merge]] = {}
    may_merge = True
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            _check_unpacked(name, archive)
            may_merge = _may_merge(archive)
            if "content.xml" in archive.namelist():
                ods_merges, may_merge = _ods_merges(archive.read("content.xml")), False
    file.seek(0)
    book = load_workbook(file)
    for about in (about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet):
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=may_merge)
        _check_range(sheet.height, sheet.width, f"“{about.name}”")
        if sheet.height:
            merges = sheet.merged_cell_ranges if may_merge else ods_merges.get(about.name, [])
            gathered = Gathering(about.name, dialect.decimal)
            gathered.add_rows(_grid(_rows(sheet, merges), about.name))
            if read := gathered.finish():
                yield replace(read, hidden=about.visible != SheetVisibleEnum.Visible)
