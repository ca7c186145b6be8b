"""Rows to messages."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from core.errors import Refusal
from feedback.files.columns import Columns
from feedback.files.dates import DateOrder, parse_date, settle_order
from feedback.files.names import USUAL_NAMES
from feedback.files.table import Table
from feedback.files.values import MISSING, parse_list, parse_rating, parse_solved
from feedback.incoming import MAX_NAME_LENGTH, MAX_TEXT_BYTES, Incoming

NO_TEXT = "no text"
TOTALS = "totals row"
TEXT_TOO_LONG = "text over 1 MB"
ID_TOO_LONG = f"id over {MAX_NAME_LENGTH} characters"
ROUNDED_ID = "id rounded by a spreadsheet"

# These cost a row only the cell: the words of a customer matter more.
NAME_TOO_LONG = f"name or label over {MAX_NAME_LENGTH} characters"
UNREADABLE_RESOLUTION = "unreadable resolution date"
UNREADABLE_DATE = "unreadable date"
UNREADABLE_RATING = "unreadable rating"
UNREADABLE_SOLVED = "unreadable solved state"

_WHOLE_NUMBER = re.compile(r"(\d+)\.0|=\"(.*)\"")
_TOTALS = re.compile(r"(?:(?:grand |sub ?)?totals?|sum|average|mean):?", re.I)
_SCIENTIFIC = re.compile(r"\d[.,]\d+E\+\d\d")

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Rejected:
    reason: str  # A constant without customer text, so that reasons can be counted and logged.


class _BadRow(Exception):
    pass


def read_feedback(
    table: Table, columns: Columns, *, date_order: DateOrder | None = None
) -> Iterator[tuple[int, Incoming | Rejected]]:
    """Each row that is not blank, with its number. Refuses before the first row if day and month could be swapped."""
    for column in (*(getattr(columns, part) for part in USUAL_NAMES), *columns.kept):
        if column is not None and column not in table.columns:
            raise Refusal(f'The file has no column "{column}"; choose the columns again.')
    dated = [column for column in (columns.created_at, columns.resolved_at) if column]
    if dated:
        dates = ((row.number, row.cells[column]) for row in table.rows() for column in dated)
        date_order = settle_order(dates, date_order)
    return _messages(table, columns, date_order)


def _messages(table: Table, columns: Columns, order: DateOrder | None) -> Iterator[tuple[int, Incoming | Rejected]]:
    for row in table.rows():
        try:
            yield row.number, Rejected(row.problem) if row.problem else _message(row.cells, columns, order)
        except _BadRow as bad:
            yield row.number, Rejected(str(bad))


def _message(cells: dict[str, str], columns: Columns, order: DateOrder | None) -> Incoming:
    left_out: list[str] = []

    def cell(column: str | None) -> str:
        return "" if column is None else cells[column]

    def parsed(column: str | None, parse: Callable[[str], T], reason: str) -> T | None:
        value = cell(column)
        try:
            return None if value.lower() in MISSING else parse(value)
        except ValueError:
            left_out.append(reason)
            return None

    def name(value: str) -> str:
        if len(value) <= MAX_NAME_LENGTH:
            return value
        left_out.append(NAME_TOO_LONG)
        return ""

    def names(column: str | None, separator: str) -> tuple[str, ...]:
        if not (value := cell(column)):
            return ()
        return tuple(filter(name, parse_list(value, separator) if separator else [value]))

    text, subject = cell(columns.text), cell(columns.subject)
    rating = parsed(columns.rating, parse_rating, UNREADABLE_RATING)
    if not text and not subject and rating is None:
        raise _BadRow(NO_TEXT)
    if not text and _TOTALS.fullmatch(next(filter(None, cells.values()))):
        raise _BadRow(TOTALS)
    if max(len(text.encode()), len(subject.encode())) > MAX_TEXT_BYTES:
        raise _BadRow(TEXT_TOO_LONG)
    read_date = partial(parse_date, order=order)
    return Incoming(
        text=text,
        subject=subject,
        external_id=_id(cell(columns.id)),
        created_at=parsed(columns.created_at, read_date, UNREADABLE_DATE),
        channel=name(cell(columns.channel)),
        customer=name(cell(columns.customer)),
        rating=rating,
        solved=parsed(columns.solved, parse_solved, UNREADABLE_SOLVED),
        resolved_at=parsed(columns.resolved_at, read_date, UNREADABLE_RESOLUTION),
        article_ids=names(columns.article_ids, "|"),
        labels=names(columns.labels, columns.label_separator),
        rater=name(cell(columns.rater)),
        fields={column: cells[column] for column in columns.kept if cells[column]},
        left_out=tuple(dict.fromkeys(left_out)),
    )


def _id(value: str) -> str | None:
    """Data frames write 7 as 7.0, and some exports write ="007" to keep Excel from dropping the zeros."""
    if value.lower() in MISSING:
        return None
    # Without its id the row would be stored beside the same message from an intact file.
    if _SCIENTIFIC.fullmatch(value):
        raise _BadRow(ROUNDED_ID)
    if len(value) > MAX_NAME_LENGTH:
        raise _BadRow(ID_TOO_LONG)
    wrapped = _WHOLE_NUMBER.fullmatch(value)
    return wrapped[1] or wrapped[2] if wrapped else value
