"""Rows as CSV or xlsx, in constant memory, with every text still a text when a spreadsheet opens it."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from core.bulk import chunks

Cell = str | int | float | bool | None
FORMULA_STARTS = ("=", "+", "-", "@")
ROWS_PER_SHEET = 1_048_575  # Excel's limit, less the header.


def csv_parts(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> Iterator[bytes]:
    yield _as_csv([header])
    yield from map(_as_csv, chunks(rows))


def _as_csv(rows: Iterable[Sequence[Cell]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_defused, row) for row in rows)
    return buffer.getvalue().encode()


def _defused(cell: Cell) -> Cell:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS) else cell


def write_xlsx(file: IO[bytes], header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    with Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet()
        _write_row(sheet, 0, header)
        for number, row in enumerate(rows):
            if number and number % ROWS_PER_SHEET == 0:
                sheet = book.add_worksheet()
                _write_row(sheet, 0, header)
            _write_row(sheet, number % ROWS_PER_SHEET + 1, row)


def _write_row(sheet: Worksheet, number: int, row: Sequence[Cell]) -> None:
    for column, cell in enumerate(row):
        # The general `write` would turn some texts into formulas and links.
        (sheet.write_string if isinstance(cell, str) else sheet.write)(number, column, cell)
