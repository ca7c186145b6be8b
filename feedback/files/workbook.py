"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import IO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from core.errors import Refusal
from feedback.files.header import HEAD_ROWS, find_header, names_text
from feedback.files.rows import Record, Row, as_cell
from feedback.files.source import BLOCK_BYTES, Source

# A sheet is held in memory, at 32 bytes for each cell of the rectangle around its values, plus its texts.
MAX_UNPACKED_BYTES = 500_000_000
MAX_CELLS = 20_000_000

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c [^<>]*?\br=["']([A-Z]{1,3})(\d{1,10})["'][^<>/]*+>""")


class Workbook:
    """Reads the first visible sheet that has a column named like feedback, or else the longest."""

    def __init__(self, source: Source) -> None:
        try:
            _check_size(source)
            book = CalamineWorkbook.from_filelike(source.binary())
            self._sheet = _choose_sheet(book)
        except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise Refusal("The workbook is damaged; open it in a spreadsheet program and save it again.") from error
        self._header = find_header(_head(self._sheet))
        self.columns = self._header.columns

    def rows(self) -> Iterator[Row]:
        return self._header.rows(_records(self._sheet))


def _choose_sheet(book: CalamineWorkbook) -> CalamineSheet:
    longest = None
    for about in book.sheets_metadata:
        if about.visible != SheetVisibleEnum.Visible:
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
        head = _head(sheet)
        if len(head) > 1 and names_text(find_header(head).columns):
            return sheet
        if head and (longest is None or sheet.height > longest.height):
            longest = sheet
    if longest is None:
        raise Refusal("The workbook is empty; put a header row and the feedback below it on a visible sheet.")
    return longest


def _head(sheet: CalamineSheet) -> list[Record]:
    return list(islice(_records(sheet), HEAD_ROWS)) if sheet.height else []


def _records(sheet: CalamineSheet) -> Iterator[Record]:
    for number, values in enumerate(sheet.iter_rows(), start=1):
        cells = [as_cell(value) for value in values]
        if any(cells):
            yield Record(number, cells)


def _check_size(source: Source) -> None:
    with zipfile.ZipFile(source.binary()) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise Refusal("The file is a zip archive but no xlsx workbook; unzip it, or save it as xlsx or CSV.")
        parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise Refusal(f"The workbook unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB; save it as CSV.")
        for part in parts:
            with archive.open(part) as xml:
                if _count_cells(xml) > MAX_CELLS:
                    raise Refusal(f"A sheet spans over {MAX_CELLS:,} cells; save it as CSV.")


def _count_cells(xml: IO[bytes]) -> int:
    """The area up to the furthest value. One stray value in the far corner would take all memory to load."""
    height = width = 0
    block = b""
    while more := xml.read(BLOCK_BYTES):
        block = block[-200:] + more
        if cells := _FILLED_CELL.findall(block):
            columns, rows = zip(*cells, strict=True)
            height = max(height, *map(int, set(rows)))
            width = max(width, *map(_column_number, set(columns)))
    return height * width


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number
