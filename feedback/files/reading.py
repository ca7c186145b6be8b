"""Rows to messages."""

import re
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass
from functools import partial
from typing import TypeVar

from core.errors import Refusal
from feedback.files.columns import Columns
from feedback.files.dates import DateOrder, parse_date, settle_order
from feedback.files.table import Table
from feedback.files.values import MISSING, parse_list, parse_rating, parse_solved, parse_status
from feedback.incoming import MAX_NAME_LENGTH, MAX_TEXT_BYTES, Incoming

NO_TEXT = "no text"
TOTALS = "totals row"
TEXT_TOO_LONG = "text over 1 MB"
NAME_TOO_LONG = f"id, name or label over {MAX_NAME_LENGTH} characters"
ROUNDED_ID = "id rounded by a spreadsheet"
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
    for column in (*astuple(columns), *columns.kept):
        if isinstance(column, str) and column not in table.columns:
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
    def cell(column: str | None) -> str:
        return "" if column is None else cells[column]

    text, subject = cell(columns.text), cell(columns.subject)
    rating = _parsed(cell(columns.rating), parse_rating, UNREADABLE_RATING)
    if not text and not subject and rating is None:
        raise _BadRow(NO_TEXT)
    if not text and _TOTALS.fullmatch(next(filter(None, cells.values()))):
        raise _BadRow(TOTALS)
    if max(len(text.encode()), len(subject.encode())) > MAX_TEXT_BYTES:
        raise _BadRow(TEXT_TOO_LONG)
    read_date = partial(parse_date, order=order)
    read_solved = parse_solved if columns.solved == "solved" else parse_status
    label, article_ids = cell(columns.labels), cell(columns.article_ids)
    message = Incoming(
        text=text,
        subject=subject,
        external_id=_parsed(cell(columns.id), _parse_id, ROUNDED_ID),
        created_at=_parsed(cell(columns.created_at), read_date, UNREADABLE_DATE),
        channel=cell(columns.channel),
        customer=cell(columns.customer),
        rating=rating,
        solved=_parsed(cell(columns.solved), read_solved, UNREADABLE_SOLVED),
        resolved_at=_parsed(cell(columns.resolved_at), read_date, UNREADABLE_DATE),
        article_ids=parse_list(article_ids) if article_ids else (),
        labels=() if not label else parse_list(label) if columns.multi_label else (label,),
        rater=cell(columns.rater),
        fields={column: cells[column] for column in columns.kept if cells[column]},
    )
    names = (message.external_id or "", message.channel, message.customer, message.rater)
    if max(map(len, names + message.labels + message.article_ids)) > MAX_NAME_LENGTH:
        raise _BadRow(NAME_TOO_LONG)
    return message


def _parsed(value: str, parse: Callable[[str], T], reason: str) -> T | None:
    if not value or value.lower() in MISSING:
        return None
    try:
        return parse(value)
    except ValueError:
        raise _BadRow(reason) from None


def _parse_id(value: str) -> str:
    """Data frames write 7 as 7.0, and some exports write ="007" to keep Excel from dropping the zeros."""
    if _SCIENTIFIC.fullmatch(value):
        raise ValueError("different ids have become the same")
    wrapped = _WHOLE_NUMBER.fullmatch(value)
    return wrapped[1] or wrapped[2] if wrapped else value
