"""What every file format is read into."""

from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal
from typing import NamedTuple

MAX_COLUMNS = 5_000  # Large surveys have a column for each answer choice, and reach a thousand or two.
MAX_ROW_CHARS = 16_000_000  # Far above a message's limit, so that a long text costs its row and not the file.


@dataclass(slots=True)
class Row:
    """`number` is the row as a spreadsheet shows it, the line in JSON Lines, or the position in a JSON array.

    `cells` holds every column, trimmed. In a row with a `problem` they are all empty.
    """

    number: int
    cells: dict[str, str]
    problem: str = ""


class Record(NamedTuple):
    """A row of a CSV file or a sheet, before its cells have names."""

    number: int
    cells: list[str]
    problem: str = ""


def as_cell(value: object) -> str:
    """A typed value from a sheet or from JSON, as a CSV file would spell it."""
    if isinstance(value, str):
        return value.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").strip()
    if value is None or value != value:  # Data frames write a missing value as NaN.
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float | Decimal) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, date | time):
        return value.isoformat()
    return str(value)
