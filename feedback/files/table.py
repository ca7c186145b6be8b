"""A file of any supported format, as named columns and rows."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import BinaryIO

from core.errors import Refusal
from feedback.files.delimited import Delimited
from feedback.files.documents import Documents, is_json
from feedback.files.names import key
from feedback.files.rows import Row
from feedback.files.source import BLOCK_BYTES, Source
from feedback.files.workbook import Workbook

SAMPLE_ROWS = 2_000
SAMPLE_CELL_CHARS = 500

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an xls workbook, or one with a password",
    b"%PDF-": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"<?xml": "XML",
    b"<!doctype": "a web page",
    b"<html": "a web page",
}
_DAMAGED_TEXT = "The file is damaged or cut short in the middle of a character; export it again."


class Table:
    """The format is known by content. The file must be seekable, and stay open while the table is in use."""

    def __init__(self, file: BinaryIO) -> None:
        try:
            self._reader = _open(Source(file))
        except UnicodeError as error:
            raise Refusal(_DAMAGED_TEXT) from error
        self.columns: list[str] = self._reader.columns

    def rows(self) -> Iterator[Row]:
        """Every row that is not blank, from the start."""
        try:
            yield from self._reader.rows()
        except UnicodeError as error:
            raise Refusal(_DAMAGED_TEXT) from error

    def find(self, *names: str) -> str | None:
        """The column for the first of the names that has one, regardless of case, spaces and punctuation."""
        for name in names:
            if name in self.columns:
                return name
            if column := self._columns_by_key.get(key(name)):
                return column
        return None

    @cached_property
    def _columns_by_key(self) -> dict[str, str]:
        return {key(column): column for column in reversed(self.columns) if key(column)}

    @cached_property
    def sample(self) -> dict[str, list[str]]:
        """The starts of each column's filled cells in the first rows, to tell what the column holds."""
        sample: dict[str, list[str]] = {column: [] for column in self.columns}
        for row in islice(self.rows(), SAMPLE_ROWS):
            for column, cell in row.cells.items():
                if cell:
                    sample[column].append(cell[:SAMPLE_CELL_CHARS])
        return sample


def _open(source: Source) -> Delimited | Documents | Workbook:
    start = source.read_at(0, 16).lower()
    if start.startswith(b"pk\x03\x04"):
        return Workbook(source)
    for signature, description in _OTHER_FORMATS.items():
        if start.startswith(signature.lower()):
            raise Refusal(f"The file is {description}; save the feedback as xlsx, CSV or JSON.")
    encoding = source.encoding()
    if is_json(source.text(encoding).read(BLOCK_BYTES)):
        return Documents(source, encoding)
    return Delimited(source, encoding)
