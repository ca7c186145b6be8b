"""Finds the header among the first rows of a CSV file or a sheet, and names the cells below it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from core.errors import Refusal
from feedback.files.names import KNOWN_NAMES, USUAL_NAMES, key
from feedback.files.rows import MAX_COLUMNS, Record, Row

HEAD_ROWS = 60  # Enough to see past the title rows.
MAX_TITLE_ROWS = 20
MAX_TITLE_CELLS = 4

TOO_MANY_CELLS = "more cells than the header"
FRAGMENT = "part of a broken row"

_QUALTRICS_ID = re.compile(r"""\{["']ImportId["']""")


@dataclass(frozen=True)
class Header:
    columns: list[str]
    cells: list[str]  # As the file has them, to know the header again where files were joined.
    last_row: int
    usual_width: int  # Some tools end each row, but not the header, with a separator.

    def rows(self, records: Iterable[Record]) -> Iterator[Row]:
        width = len(self.columns)
        after_problem = False
        for number, cells, problem in records:
            if number <= self.last_row or (cells == self.cells and width > 1):
                continue
            if after_problem and (len(cells) < width or any(map(_closes_quote, cells))):
                problem = problem or FRAGMENT
            elif len(cells) < width:
                cells = cells + [""] * (width - len(cells))  # Many tools leave out trailing empty cells.
            elif len(cells) > width and (any(cells[width:]) or (len(cells) > self.usual_width and cells[width - 1])):
                problem = problem or TOO_MANY_CELLS
            after_problem = problem not in ("", TOO_MANY_CELLS)
            if problem:
                yield Row(number, dict.fromkeys(self.columns, ""), problem)
            else:
                yield Row(number, dict(zip(self.columns, cells, strict=False)))


def _closes_quote(cell: str) -> bool:
    return cell.endswith('"') and cell.count('"') % 2 == 1


def find_header(head: Sequence[Record]) -> Header:
    """`head` is the first rows that are not blank."""
    if not head:
        raise Refusal("The file is empty; export it again with a header row and the feedback below it.")
    position = header_position([record.cells for record in head])
    header, below = head[position], head[position + 1 :]
    if header.problem:
        raise Refusal(f"The header in row {header.number} cannot be read ({header.problem}); correct it.")
    if len(header.cells) > MAX_COLUMNS:
        raise Refusal(f"The file has over {MAX_COLUMNS:,} columns; delete those that are not needed.")
    extra = below[: _count_extra_headers(header.cells, [record.cells for record in below[:2]])]
    widths = Counter(len(record.cells) for record in below)
    return Header(
        columns=_name_columns(header.cells, extra[0].cells if extra and not extra[0].problem else []),
        cells=header.cells,
        last_row=(extra[-1] if extra else header).number,
        usual_width=next((width for width, count in widths.items() if count == len(below)), 0),
    )


def header_position(rows: Sequence[list[str]]) -> int:
    for position, row in enumerate(rows[:MAX_TITLE_ROWS]):
        if not _is_title(row, rows[position + 1 :]):
            return position
    return 0


def count_known_names(row: list[str]) -> int:
    # "Date:" introduces a value in a title block.
    return len(KNOWN_NAMES.intersection(key(cell) for cell in row if len(cell) < 50 and not cell.endswith(":")))


def names_text(row: list[str]) -> bool:
    return any(key(cell) in USUAL_NAMES["text"] for cell in row if len(cell) < 50)


def _is_title(row: list[str], below: Sequence[list[str]]) -> bool:
    filled, known = _count_filled(row), count_known_names(row)
    if not below or known >= 2 or filled > MAX_TITLE_CELLS or "text" in map(key, row):
        return False
    if any(count_known_names(later) >= 2 and _count_filled(later) >= filled for later in below[:MAX_TITLE_ROWS]):
        return True
    if filled == 1 and not known and any(names_text(later) for later in below[:3]):
        return True
    if names_text(row):
        # A lone "Feedback" is the header of one column, unless a full table follows.
        return filled == 1 and len(below) > 2 and all(_count_filled(later) > 1 for later in below)
    if filled == 1:
        return any(_count_filled(later) > 1 for later in below[:MAX_TITLE_ROWS])
    return filled == 2 and len(below) > 2 and median(map(_count_filled, below)) > 2


def _count_filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _count_extra_headers(header: list[str], below: list[list[str]]) -> int:
    """Qualtrics adds a row of questions and one of import ids; SurveyMonkey adds a row of answer choices."""
    for count, row in enumerate(below, start=1):
        if row and _QUALTRICS_ID.match(row[0]):
            return count
    if not below or not below[0]:
        return 0
    second = below[0]
    repeated = sum(bool(key(name)) and key(name) == key(cell) for name, cell in zip(header, second, strict=False))
    is_survey_monkey = "Open-Ended Response" in second or (not second[0] and "Response" in second)
    is_old_qualtrics = header[0] == "V1" and second[0] == "ResponseID"
    return int(repeated >= 2 or is_survey_monkey or is_old_qualtrics)


def _name_columns(header: list[str], choices: list[str]) -> list[str]:
    names: dict[str, None] = {}
    copies: Counter[str] = Counter()
    question = ""
    for position, cell in enumerate(header):
        question = name = " ".join(cell.split()) or question
        if not cell:
            choice = choices[position] if position < len(choices) else ""
            name = f"{question}: {choice}" if choice else f"Column {position + 1}"
        unique = name
        while unique in names:
            copies[name] += 1
            unique = f"{name} ({copies[name] + 1})"
        names[unique] = None
    return list(names)
