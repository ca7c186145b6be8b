"""Which column holds which part of a message."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from statistics import mean

from core.errors import Refusal
from feedback.files.dates import is_date
from feedback.files.names import USUAL_NAMES, key
from feedback.files.personal import looks_personal
from feedback.files.table import Table
from feedback.files.values import MISSING, is_readable, parse_rating, parse_solved

ID_CHECK_ROWS = 100_000  # A product's or customer's id repeats long before this.
MAX_MISFITS = 0.1  # The share of a column's values that need not be what its name suggests.
MIN_PROSE_WORDS = 3
MAX_KEPT_COLUMNS = 20
MAX_KEPT_CHARS = 60
MAX_KEPT_VALUES = 200  # More make no useful filter.
MAX_LISTED = 8


@dataclass(frozen=True)
class Columns:
    """`Columns(**json.loads(json.dumps(asdict(columns))))` gives an equal value."""

    text: str | None = None
    subject: str | None = None
    id: str | None = None
    created_at: str | None = None
    channel: str | None = None
    customer: str | None = None
    rating: str | None = None
    solved: str | None = None
    resolved_at: str | None = None
    article_ids: str | None = None
    rater: str | None = None
    labels: str | None = None
    label_separator: str = ""  # Empty where a cell holds one label.
    kept: tuple[str, ...] = ()  # Other columns, stored as free fields.

    def __post_init__(self) -> None:
        object.__setattr__(self, "kept", tuple(self.kept))  # JSON brings it back as a list.


def guess_columns(table: Table, text_column: str | None = None) -> Columns:
    return guess_around(table, _text_column(table, text_column))


def guess_around(table: Table, text: str | None) -> Columns:
    """A documented name is taken at its word; any other usual name only if the column's values bear it out."""
    found = {"text": text}
    for part, names in USUAL_NAMES.items():
        column = table.find(names[0])
        if column and part not in found and column not in found.values():
            found[part] = column
    for part, names in USUAL_NAMES.items():
        for column in filter(None, map(table.find, names[1:])):
            if part not in found and column not in found.values() and _bears_out(table, column, part, text):
                found[part] = column
    others = [column for column in table.columns if column not in found.values()]
    kept = islice((column for column in others if _makes_a_filter(table, column)), MAX_KEPT_COLUMNS)
    separator = "|" if key(found.get("labels") or "") == "labels" else ""
    return Columns(**found, label_separator=separator, kept=tuple(kept))


def _text_column(table: Table, chosen: str | None) -> str:
    if chosen is not None:
        if column := table.find(chosen):
            return column
        raise Refusal(f'There is no column "{chosen}"; give --text-column one of {_listed(_by_prose(table))}.')
    if column := table.find("text"):
        return column
    named = [column for column in map(table.find, USUAL_NAMES["text"]) if column]
    # "Feedback" may hold a thumb up or down beside the "Comment" that has the words.
    prose = [column for column in _by_prose(table) if _is_prose(table.sample[column])]
    for column in named:
        if column in prose:
            return column
    if named and not prose:
        return max(named, key=lambda column: _count_words(table.sample[column]))
    if prose and _is_obvious(table, prose):
        return prose[0]
    raise Refusal(
        'No column is named "text" or plainly holds the feedback; add a header row if there is none, '
        f"or give --text-column one of {_listed(_by_prose(table))}."
    )


def _by_prose(table: Table) -> list[str]:
    return sorted(table.columns, key=lambda column: -_count_words(table.sample[column]))


def _count_words(values: list[str]) -> int:
    """Words in the different values, so that a survey's fixed answers count for little."""
    return sum(word[0].isalpha() and len(word) > 2 for value in set(values) for word in value.split())


def _is_prose(values: list[str]) -> bool:
    different = set(values)
    if not values or len(different) < min(len(values) / 2, MAX_KEPT_VALUES) or is_date(values[0]):
        return False
    return mean(len(value.split()) for value in different) >= MIN_PROSE_WORDS


def _is_obvious(table: Table, prose: list[str]) -> bool:
    words = [_count_words(table.sample[column]) for column in prose]
    # In a file without a header, the first message would be lost as the column's name.
    is_message = len(prose[0].split()) > MIN_PROSE_WORDS and "?" not in prose[0] and len(table.columns) == 1
    has_values_for_names = any(column.isdigit() or is_date(column) for column in table.columns)
    return not is_message and not has_values_for_names and (len(prose) == 1 or words[0] >= 4 * words[1])


def _listed(columns: list[str]) -> str:
    listed = ", ".join(f'"{column[:200]}"' for column in columns[:MAX_LISTED])
    return listed if len(columns) <= MAX_LISTED else f"{listed} and {len(columns) - MAX_LISTED} more"


def _bears_out(table: Table, column: str, part: str, text: str | None) -> bool:
    values = [value for value in table.sample[column] if value.lower() not in MISSING]
    match part:
        case "id":
            return bool(values) and _identifies_rows(table, column, text)
        case "created_at" | "resolved_at":
            return _mostly(is_date, values)
        case "rating":
            return _mostly(partial(is_readable, parse_rating), values)
        case "solved":
            # Survey tools number the kinds of response in a "Status" column.
            is_code = "stat" in key(column) and any(map(str.isdigit, values))
            return not is_code and _mostly(partial(is_readable, parse_solved), values)
    return True


def _mostly(fits: Callable[[str], bool], values: list[str]) -> bool:
    """Even a short file may have one odd row, such as its totals."""
    misfits = sum(not fits(value) for value in values)
    return 2 * misfits < len(values) and misfits <= max(1, MAX_MISFITS * len(values))


def _identifies_rows(table: Table, column: str, text: str | None) -> bool:
    """Whether each id goes with one text. It may come twice, as it does where several people labelled a message."""
    texts: dict[int, int] = {}
    for row in islice(table.rows(), ID_CHECK_ROWS):
        digest = hash(row.cells[text]) if text else row.number
        if row.cells[column] and texts.setdefault(hash(row.cells[column]), digest) != digest:
            return False
    return True


def _makes_a_filter(table: Table, column: str) -> bool:
    values = table.sample[column]
    different = set(values)
    if not values or "label" in key(column) or max(map(len, [column, *different])) > MAX_KEPT_CHARS:
        return False
    # A few rows say nothing of how often values repeat.
    repeats = len(different) <= min(max(len(values) / 2, 20), MAX_KEPT_VALUES)
    return repeats and not all(map(is_date, different)) and not looks_personal(table, column)
