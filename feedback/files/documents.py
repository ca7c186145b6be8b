"""JSON and JSON Lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import TextIO

import ijson

from core.errors import Refusal
from feedback.files.lines import UNREADABLE, is_unreadable, read_lines, without_surrogates
from feedback.files.rows import MAX_COLUMNS, Row, as_cell
from feedback.files.source import BLOCK_BYTES, Source

MAX_DEPTH = 50  # Real exports nest a few levels deep.
BAD_LINE = "invalid JSON"
NOT_AN_OBJECT = "not a JSON object"

# A comment or a code fence on top makes it invalid JSON, which is a better thing to hear than that it has no columns.
_JSON_START = re.compile(r'(?:(?://|```).*\n)?\s*+(?:\[\s*+[\[{"\]]|\{\s*+["}])')
_LINE_OF_ITS_OWN = re.compile(r"\s*+\{[^\n]*[^\s\[{,:][ \t]*+\n\s*+\{")
_LINES_AFTER_A_BAD_ONE = re.compile(r'(?!\s*+\[|[^\n]*\[\s*\n)[^\n]*+\n\{"[^\n]*\}\n\{"')

Item = tuple[int, dict[str, str], str]  # A number, the cells that the item has, and a problem.


def is_json(start: str) -> bool:
    return bool(_JSON_START.match(start) or _LINES_AFTER_A_BAD_ONE.match(start))


class Documents:
    """Nested objects become columns such as "via.channel", and a list becomes one cell separated by "|"."""

    def __init__(self, source: Source, encoding: str) -> None:
        self._source, self._encoding = source, encoding
        self._path = None if self._has_an_object_a_line() else self._find_list()
        # Objects leave out what they lack, so the last one may bring a new column.
        columns: dict[str, str] = {}
        for _, cells, _ in self._items():
            columns.update(dict.fromkeys(cells, ""))
            if len(columns) > MAX_COLUMNS:
                raise Refusal(
                    f"The JSON has over {MAX_COLUMNS:,} different keys; give a list with an object a message."
                )
        if not columns:
            raise Refusal('The JSON holds no messages; give a list of objects such as [{"text": "..."}].')
        self.columns = list(columns)

    def rows(self) -> Iterator[Row]:
        blank = dict.fromkeys(self.columns, "")
        for number, cells, problem in self._items():
            if problem or any(cells.values()):
                yield Row(number, blank | cells, problem)

    def _has_an_object_a_line(self) -> bool:
        start = self._source.text(self._encoding).read(16 * BLOCK_BYTES)
        return bool(_LINE_OF_ITS_OWN.match(start) or _LINES_AFTER_A_BAD_ONE.match(start))

    def _items(self) -> Iterator[Item]:
        if self._path is not None:
            for number, value in enumerate(ijson.items(self._utf8(), self._path, multiple_values=True), start=1):
                yield _item(number, value)
            return
        for number, line in enumerate(read_lines(self._source.text(self._encoding)), start=1):
            if is_unreadable(line):
                yield number, {}, UNREADABLE
            elif line.strip():
                try:
                    yield _item(number, json.loads(line.strip("\ufeff,\n"), strict=False))
                except (ValueError, RecursionError):
                    yield number, {}, BAD_LINE

    def _utf8(self) -> "_Utf8":
        return _Utf8(self._source.text(self._encoding))

    def _find_list(self) -> str:
        """The ijson path of the longest list of objects. This pass also finds broken JSON before a row is read."""
        lengths: Counter[str] = Counter()
        path: list[str] = []
        try:
            for event, value in ijson.basic_parse(self._utf8(), multiple_values=True):
                if event == "map_key":
                    path[-1] = value
                elif event in ("start_map", "start_array"):
                    if event == "start_map" and path[-1:] == ["item"] and "item" not in path[:-1]:
                        lengths[".".join(path)] += 1
                    path.append("item")
                    if len(path) > MAX_DEPTH:
                        raise Refusal(f"The JSON is nested over {MAX_DEPTH} levels deep; give a flat list of objects.")
                elif event in ("end_map", "end_array"):
                    path.pop()
                elif path == ["item"]:
                    lengths["item"] += 1
                elif path == ["text"]:
                    lengths[""] += 1
        except (ijson.JSONError, UnicodeError, ArithmeticError, ValueError) as error:
            place = f"near item {max(lengths.values())}" if lengths else "near its start"
            raise Refusal(
                f"The JSON is invalid {place}; look there for NaN, a comment, a stray comma or a cut-off end."
            ) from error
        # An object with a text of its own is a message, whatever lists it holds.
        return "" if "" in lengths or not lengths else lengths.most_common(1)[0][0]


class _Utf8:
    """A text stream as the bytes that ijson reads."""

    def __init__(self, text: TextIO) -> None:
        self._text = text

    def read(self, size: int) -> bytes:
        return self._text.read(size).encode()


def _item(number: int, value: object) -> Item:
    if isinstance(value, str):
        value = {"text": value}
    if not isinstance(value, dict):
        return number, {}, NOT_AN_OBJECT
    return number, dict(_flatten(value, "")), ""


def _flatten(values: dict[str, object], prefix: str) -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        column = prefix + without_surrogates(as_cell(name))
        if isinstance(value, dict):
            yield from _flatten(value, column + ".")
        else:
            # Tools that cut a text short can leave half an emoji, which no database would store.
            yield column, without_surrogates(_joined(value))


def _joined(value: object) -> str:
    if isinstance(value, list):
        return "|".join(_joined(part) for part in value)
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict) else as_cell(value)
