"""The stretch of time that a page covers, the one before it, and the steps in which a chart counts it."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import TypedDict

import numpy as np
from django.utils import timezone
from django.utils.dateformat import format as format_date

from assist.conditions import written_between
from assist.filters import ALL_TIME, PRESET_DAYS, Choice, end_of, last_days, start_of
from assist.ledger import Ledger
from core.errors import Refusal
from feedback.mirrors import UNDATED, Times, moment_of, time_of
from learn.arrays import Indices, Mask, largest_first

TIME_FILTERS = ("period", "since", "until")
DEFAULT_PRESETS = ("30d", "13w", "52w")
ENOUGH_MESSAGES = 100  # For a default period to be worth a chart.
STRAY_MESSAGES = 10  # So few test posts after an imported history do not make it current.
PAUSE = timedelta(days=7)
MAX_DAYS_BY_DAY = 45
MAX_DAYS_BY_WEEK = 420
MAX_STEPS = 72
LATE_START = 0.1  # A period is no yardstick if the data begins later than this far into it.
QUARTER_HOUR = 15 * 60 * 10**6  # In microseconds.

Parameters = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Period:
    """Both ends are included. With neither, it also holds the messages that have no date."""

    since: datetime | None
    until: datetime | None
    parameters: Parameters  # The filters that choose it.

    def within(self, ledger: Ledger) -> Mask:
        return written_between(ledger, self.since, self.until)

    @property
    def preset(self) -> str | None:
        return dict(self.parameters).get("period") if len(self.parameters) == 1 else None

    def __str__(self) -> str:
        return self._name

    @cached_property
    def _name(self) -> str:
        if self.since and self.until:
            return span_name(local_day(self.since), local_day(self.until))
        if self.since:
            return f"Since {day_name(local_day(self.since))}"
        return f"Until {day_name(local_day(self.until))}" if self.until else "All time"


EVER = Period(None, None, (("period", ALL_TIME),))


def local_day(moment: datetime) -> date:
    return timezone.localdate(moment)


def day_name(day: date) -> str:
    return format_date(day, "j M Y")


def span_name(first: date, last: date) -> str:
    if first == last:
        return day_name(first)
    return f"{format_date(first, 'j M') if first.year == last.year else day_name(first)} – {day_name(last)}"


def between(since: datetime, until: datetime) -> Period:
    first, last = local_day(since), local_day(until)
    since_text = (first if since == start_of(first) else since).isoformat()
    until_text = (last if until == end_of(last) else until).isoformat()
    return Period(since, until, (("since", since_text), ("until", until_text)))


def chosen_period(choices: list[Choice]) -> Period:
    spans = [last_days(PRESET_DAYS[c.text], timezone.localdate()) for c in choices if c.text in PRESET_DAYS]
    since = max([c.value for c in choices if c.name == "since"] + [start for start, _ in spans], default=None)
    until = min([c.value for c in choices if c.name == "until"] + [end for _, end in spans], default=None)
    if since and until and since > until:
        raise Refusal("The period ends before it begins.")
    return Period(since, until, tuple((choice.name, choice.text) for choice in choices))


def fitting_period(times: Times) -> Period:
    """The shortest usual length that holds enough messages, ending today or where an older history ends."""
    today = timezone.localdate()
    written = times[(times != UNDATED) & (times <= time_of(end_of(today)))]
    if len(written) < max(ENOUGH_MESSAGES, int(np.count_nonzero(times == UNDATED))):
        return EVER
    days = [local_day(moment_of(time)) for time in written[largest_first(written, ENOUGH_MESSAGES)]]
    last = next(day for day in [today, *days] if day - days[STRAY_MESSAGES] <= PAUSE)
    for preset in DEFAULT_PRESETS:
        if (last - days[-1]).days < PRESET_DAYS[preset]:
            since, until = last_days(PRESET_DAYS[preset], last)
            if last == today:
                return Period(since, until, (("period", preset),))
            # Empty days before a short history would make all of it look like a surge.
            return between(max(since, start_of(local_day(moment_of(written.min())))), until)
    return EVER


def period_before(period: Period, first_written: datetime | None) -> Period | None:
    """As many days just before. While today is not over, they end at the same time of day."""
    now = timezone.now().replace(microsecond=0)
    if not period.since or not first_written or period.since > now:
        return None
    since, until = timezone.localtime(period.since), timezone.localtime(min(period.until or now, now))
    length = until.date() - since.date() + timedelta(days=1)
    if since - first_written < length * (1 - LATE_START):
        return None
    return between(since - length, until - length)


class Step(TypedDict):
    """One column of a chart."""

    name: str
    since: str
    until: str


@dataclass(frozen=True)
class Calendar:
    unit: str
    periods: list[Period]

    @property
    def starts(self) -> list[datetime]:
        return [period.since for period in self.periods if period.since]

    def numbers(self, times: Times) -> Indices:
        """Each time's step, from 1. Those without a date get 0."""
        return step_numbers(self.starts, times)

    def counts(self, times: Times) -> list[int]:
        return list(np.bincount(self.numbers(times), minlength=len(self.periods) + 1)[1:].tolist())

    @property
    def steps(self) -> list[Step]:
        return [Step(name=str(p), since=p.parameters[0][1], until=p.parameters[1][1]) for p in self.periods]


def step_numbers(starts: list[datetime], times: Times) -> Indices:
    """How many of the starts each time has reached."""
    edges = np.array([*map(time_of, starts)], dtype=np.int64)
    if len(edges) < 3 or (edges[-1] - edges[1]) // QUARTER_HOUR > len(times) or (edges[1:] % QUARTER_HOUR).any():
        return np.searchsorted(edges, times, side="right")
    # All but the first are midnights, so a table by the quarter hour spares a search for each time.
    table = np.searchsorted(edges, np.arange(edges[1] - QUARTER_HOUR, edges[-1] + 1, QUARTER_HOUR), side="right")
    table[0] = 1
    return np.asarray(table.take((times - edges[1]) // QUARTER_HOUR + 1, mode="clip") - (times < edges[0]))


def calendar_for(period: Period, times: Times) -> Calendar:
    """An open end of the period is where its messages end."""
    if period.since and period.until:
        return calendar_of(period.since, period.until)
    if not len(dated := times[times != UNDATED]):
        return Calendar("day", [])
    first, last = (local_day(moment_of(time)) for time in (dated.min(), dated.max()))
    return calendar_of(period.since or start_of(first), period.until or end_of(last))


def calendar_of(since: datetime, until: datetime) -> Calendar:
    first, last = local_day(since), local_day(until)
    unit, starts = _starts(first, last)
    ends = [end_of(day - timedelta(days=1)) for day in starts]
    return Calendar(unit, list(map(between, [since, *map(start_of, starts)], [*ends, until])))


def _starts(first: date, last: date) -> tuple[str, list[date]]:
    """The first day of each step but the first."""
    days = (last - first).days + 1
    if days <= MAX_DAYS_BY_DAY:
        return "day", [first + timedelta(days=number) for number in range(1, days)]
    if days <= MAX_DAYS_BY_WEEK:
        # Counted back from the end, so that the latest week is a whole one and does not look like a fall.
        return "week", [first + timedelta(days=number) for number in range(days % 7 or 7, days, 7)]
    months = range(first.year * 12 + first.month, last.year * 12 + last.month)
    if len(months) < MAX_STEPS:
        return "month", [date(month // 12, month % 12 + 1, 1) for month in months]
    years = (last.year - first.year) // MAX_STEPS + 1
    unit = "year" if years == 1 else f"{years} years"
    return unit, [date(year, 1, 1) for year in range(first.year + years, last.year + 1, years)]
