"""CSV and its relatives."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from core.errors import Refusal
from feedback.files.header import HEAD_ROWS, count_known_names, find_header, header_position
from feedback.files.lines import UNREADABLE, is_unreadable, read_lines
from feedback.files.rows import MAX_ROW_CHARS, Record, Row
from feedback.files.source import Source

SEPARATORS = ",;\t|"
NO_SEPARATOR = "\0"  # For a file of one column: no line holds this.
UNCLOSED_QUOTE = "unclosed or stray quote"
# The lines after an unclosed quote are read again. A budget keeps a file full of them from taking quadratic time.
MAX_REREADS = 10

_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.I)
_QUOTED = re.compile(r'"[^"]*"')

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))


class Delimited:
    def __init__(self, source: Source, encoding: str) -> None:
        self._source, self._encoding = source, encoding
        self._declared = _DECLARED_SEPARATOR.fullmatch(source.text(encoding).readline(1_000))
        self._separator = self._declared[1] if self._declared else self._find_separator()
        self._header = find_header(list(islice(self._records(self._separator), HEAD_ROWS)))
        self.columns = self._header.columns

    def rows(self) -> Iterator[Row]:
        return self._header.rows(self._records(self._separator, len(self.columns)))

    def _find_separator(self) -> str:
        fits = {separator: self._fit(separator) for separator in SEPARATORS}
        best = max(fits, key=fits.__getitem__)
        return best if any(fits[best]) else NO_SEPARATOR

    def _fit(self, separator: str) -> tuple[int, float, int]:
        """Evidence for a separator: known names in the header, the share of rows as wide as it, and its width."""
        head = [record.cells for record in islice(self._records(separator), HEAD_ROWS)]
        if not head:
            return 0, 1, 0  # Nothing but this separator: an empty table.
        position = header_position(head)
        header, below = head[position], head[position + 1 :]
        if not header:
            return 0, 0, 1  # A broken header is reported, not taken for the name of a single column.
        known = count_known_names(header)
        regular = sum(len(row) == len(header) for row in below) / len(below) if below else 1
        # Otherwise the commas in a single column of sentences would pass for a table.
        is_prose = known < 2 and self._is_punctuation(separator) and (position > 0 or regular < 0.9)
        if len(header) < 2 or is_prose or (position > 0 and not known and regular < 0.9):
            return 0, 0, 0
        return known, regular, len(header)

    def _is_punctuation(self, separator: str) -> bool:
        start = _QUOTED.sub("", self._source.text(self._encoding).read(10_000))
        return start.count(separator + " ") > 0.8 * start.count(separator)

    def _records(self, separator: str, width: int | None = None) -> Iterator[Record]:
        lines = read_lines(self._source.text(self._encoding))
        feed = _Feed(islice(lines, 1, None) if self._declared else lines, MAX_REREADS * self._source.size)
        number = 0
        while True:
            try:
                for cells in csv.reader(feed, delimiter=separator, strict=True, skipinitialspace=separator != " "):
                    if (
                        width
                        and len(cells) > width
                        and len(feed.taken) > 1
                        and _swallows_rows(feed.taken, separator, width)
                    ):
                        raise csv.Error
                    number += 1
                    problem = UNREADABLE if is_unreadable("".join(feed.taken)) else ""
                    feed.accept()
                    cells = [cell.strip() for cell in cells]
                    if any(cells):
                        yield Record(number, cells, problem)
                return
            except csv.Error:
                number += 1
                yield _read_alone(number, feed.reject(), separator)


def _swallows_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether a quote that seems to span lines is two stray ones, with whole rows between them."""
    return all(line.count(separator) >= width - 1 for line in lines)


def _read_alone(number: int, line: str, separator: str) -> Record:
    """A line whose quotes break the rules. In `7,"Great" app` and `7,"Great app" ` the meaning is still plain."""
    pieces = [piece.strip() for piece in line.split(separator)]
    if is_unreadable(line):
        return Record(number, [], UNREADABLE)
    if all(piece.count('"') % 2 == 0 for piece in pieces):
        return Record(number, [_unquote(piece) for piece in pieces])
    return Record(number, [], UNCLOSED_QUOTE)


def _unquote(piece: str) -> str:
    if piece.startswith('"') and piece.endswith('"'):
        return piece[1:-1].replace('""', '"').replace('\\"', '"').strip()
    return piece


class _Feed:
    """Lines for the CSV reader, with a way to take back those that a broken row ran into."""

    def __init__(self, lines: Iterator[str], budget: int) -> None:
        self.taken: list[str] = []
        self._taken_chars = 0
        self._lines = lines
        self._returned: deque[str] = deque()
        self._budget = budget

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        if self._taken_chars > MAX_ROW_CHARS:
            raise csv.Error
        line = self._returned.popleft() if self._returned else next(self._lines)
        self.taken.append(line)
        self._taken_chars += len(line)
        return line

    def accept(self) -> None:
        self.taken.clear()
        self._taken_chars = 0

    def reject(self) -> str:
        """Give up on the current row's first line, and offer the others again."""
        first, *others = self.taken
        self._returned.extendleft(reversed(others))
        self._budget -= self._taken_chars
        if self._budget < 0:
            raise Refusal("Many rows have an unclosed quote; export the file again, or save it as xlsx.")
        self.accept()
        return first
