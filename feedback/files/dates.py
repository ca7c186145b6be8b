"""Dates as people spell them."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import lru_cache, partial
from typing import Literal, get_args

from core.errors import Refusal
from feedback.files.values import is_readable

DateOrder = Literal["dmy", "mdy"]

MAX_DATE_CHARS = 100
YEARS = range(1950, 2200)  # Anything else is a typing slip or a placeholder.

_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EXCEL_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_NUMBER = re.compile(r"(\d+)(?:[.,]\d+)?")
_CLOCK = re.compile(
    r"""(?<![\d:+])(?P<hour>\d\d?)(?=:\d|\s?[ap]\.?m\b)
    (?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?)?
    \s*(?:(?P<half>[ap])\.?\s?m\b\.?|uhr\b)?
    \s*(?P<zone>z\b|utc|gmt|[a-z]{1,3}t\b)?
    \s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?\b)?
    \s*(?:utc\b|\([a-z ]+\))?""",
    re.X,
)
# Only abbreviations that mean one thing in practice: "IST" is India, Ireland or Israel.
_ZONES = {"z": 0, "ut": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
_ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_ZONES |= {"aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13, "sgt": 8, "hkt": 8}
_MONTHS = (
    "january januar janvier enero gennaio januari janeiro",
    "february februar février febrero febbraio februari fevereiro",
    "march märz mrz mars marzo maart mrt março",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTH_NUMBERS = {
    spelling: number
    for number, names in enumerate(_MONTHS, start=1)
    for name in names.split()
    for spelling in (name, name[:3], name[:4])
    if spelling != "jui"  # June and July start alike in French.
}
_PADDING = re.compile(
    r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|st|nd|rd|th|of|at|de|t|[年月日]"
)
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?) ?[-/. ] ?(\d\d?) ?[-/. ] ?(?:\d{4}|\d\d)(?![\d:])")


class UnclearDates(Refusal):
    """A page shows the cause alone, beside its own way to choose."""

    def __init__(self, cause: str, orders: str = "dmy or mdy") -> None:
        super().__init__(f"{cause}; use --date-order {orders}.")
        self.cause = cause


def parse_date(value: str, order: DateOrder | None) -> datetime:
    """The moment in UTC, which is also assumed where the value names no zone. Raises ValueError if unreadable."""
    try:
        moment = _parse(value, order)
        if moment.year not in YEARS:
            raise ValueError("implausible year")
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (OverflowError, KeyError) as error:
        raise ValueError("not a date") from error


def settle_order(values: Iterable[tuple[int, str]], chosen: DateOrder | None) -> DateOrder | None:
    """The order of day and month that the (row number, value) pairs prove, or None if no value depends on it."""
    first: dict[str, str] = {}
    for number, value in values:
        is_iso = value[4:5] == "-" and value[:4].isdigit()
        if not is_iso and (match := _DAY_AND_MONTH.search(value[:MAX_DATE_CHARS])):
            kind = _evidence(int(match[1]), int(match[2]))
            if kind not in first and is_date(value):
                first[kind] = f'"{match[0]}" in row {number}'
    proven: list[DateOrder] = [order for order in ("dmy", "mdy") if order in first]
    if "either" not in first:
        return chosen
    if chosen and proven and chosen not in proven:
        raise UnclearDates(f"The date {first[proven[0]]} is not in {chosen} order", proven[0])
    if chosen or len(proven) == 1:
        return chosen or proven[0]
    if proven:
        raise UnclearDates(f"The date {first['dmy']} has the day first and {first['mdy']} the month")
    raise UnclearDates(f"The date {first['either']} could have the day or the month first")


def _evidence(first: int, second: int) -> str:
    if first == second:
        return "none"
    return "dmy" if first > 12 else "mdy" if second > 12 else "either"


def is_date(value: str) -> bool:
    """Whether the value is a date in either order."""
    return any(is_readable(partial(parse_date, order=order), value) for order in get_args(DateOrder))


def _parse(value: str, order: DateOrder | None) -> datetime:
    if len(value) > MAX_DATE_CHARS:
        raise ValueError("too long")
    if number := _NUMBER.fullmatch(value):
        return _from_number(value, digits=len(number[1]))
    try:
        return datetime.fromisoformat(value)
    except ValueError:
        value = value.lower()
    if clock := _CLOCK.search(value):
        day = _parse_day(f"{value[: clock.start()]} {value[clock.end() :]}", order)
        return datetime.combine(day, _parse_clock(clock))
    return datetime.combine(_parse_day(value, order), time())


def _from_number(value: str, digits: int) -> datetime:
    number = float(value.replace(",", "."))
    if digits == 5:  # Excel counts days.
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    if digits in (8, 14):
        return datetime.fromisoformat(f"{value[:8]}T{value[8:] or '00'}")
    per_second = {9: 1, 10: 1, 12: 10**3, 13: 10**3, 16: 10**6, 19: 10**9}[digits]
    return _UNIX_EPOCH + timedelta(seconds=number / per_second)


def _parse_clock(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0)) * int(clock["sign"] + "1")
    else:
        offset = timedelta(hours=_ZONES[clock["zone"] or "utc"])
    microsecond = int((clock["fraction"] or "")[:6].ljust(6, "0"))
    return time(hour, int(clock["minute"] or 0), int(clock["second"] or 0), microsecond, timezone(offset))


@lru_cache(maxsize=4_096)
def _parse_day(value: str, order: DateOrder | None) -> date:
    tokens = [token for token in _TOKEN.findall(value) if not _PADDING.fullmatch(token)]
    numbers = [token for token in tokens if token.isdigit()]
    if names := [token for token in tokens if not token.isdigit()]:
        (name,) = names
        month = _MONTH_NUMBERS[name]
        day, year = reversed(numbers) if numbers and len(numbers[0]) == 4 else numbers
    else:
        first, second, third = numbers
        if len(first) == 4:
            year, month, day = first, int(second), third
        elif (evidence := order or _evidence(int(first), int(second))) == "either":
            raise ValueError("day and month could be swapped")
        elif evidence == "mdy":
            year, month, day = third, int(first), second
        else:
            year, month, day = third, int(second), first
    if len(year) == 2:
        year = ("20" if year < "70" else "19") + year
    return date(int(year), month, int(day))
