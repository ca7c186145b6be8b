"""Charts as inline SVG. Places are percentages, so a chart fills any card and its text keeps its size."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from html import escape
from math import ceil, floor, log10
from typing import NamedTuple
from urllib.parse import parse_qsl

from django.urls import reverse
from django.utils.dateformat import format as format_date
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from insights.periods import TIME_FILTERS, Calendar, day_name, local_day
from insights.scope import as_query
from insights.subtopic import Event, Outlook

COLOURS = 8  # As many as can be told apart; insights.css defines them.
MAX_LABELS = 6
GRID_LINES = 4
MAX_COLUMN_WIDTH = 7  # Per cent; a lone column should not be a wall.
THINNEST = 0.6  # Per cent; one message among thousands can still be seen and clicked.
LABEL_FORMATS = {"day": "j M", "week": "j M", "month": "M Y"}
SPARK_POINTS = 13  # More, in so little room, is a scribble.
SPARK_FLOOR = 6  # The least count that reaches the top, so that a single message is no peak.


class Series(NamedTuple):
    name: str
    counts: Sequence[int]
    query: str


class Plot:
    """Places counts in a row of equal slots, above a zero line."""

    def __init__(self, slots: int, highest: float) -> None:
        self.slot = 100 / slots
        self.width = min(self.slot * 0.74, MAX_COLUMN_WIDTH)
        highest = max(highest, GRID_LINES)
        self.interval = _round_up(highest / GRID_LINES)
        self.top = self.interval * ceil(highest / self.interval)

    def x(self, number: float) -> str:
        """The middle of a slot."""
        return f"{(number + 0.5) * self.slot:.2f}%"

    def y(self, count: float) -> str:
        return f"{100 * (1 - count / self.top):.2f}%"

    def box(self, number: int, low: float, high: float) -> SafeString:
        left = (number + 0.5) * self.slot - self.width / 2
        height = max(100 * (high - low) / self.top, THINNEST)
        # Numbers only, so there is nothing to escape.
        return mark_safe(f'<rect x="{left:.2f}%" y="{self.y(high)}" width="{self.width:.2f}%" height="{height:.2f}%"/>')

    def svg(self, description: str, labels: Sequence[str], shapes: Iterable[SafeString]) -> SafeString:
        grid = (
            format_html(
                '<line class="grid" x2="100%" y1="{0}" y2="{0}"/><text class="value" x="-8" y="{0}">{1}</text>',
                self.y(count),
                f"{count:,}",
            )
            for count in range(0, self.top + 1, self.interval)
        )
        every = ceil(len(labels) / MAX_LABELS)
        axis = (
            format_html('<text class="time" x="{}" y="100%" dy="18">{}</text>', self.x(number), labels[number])
            for number in range(every // 2, len(labels), every)
        )
        return format_html(
            '<div class="plot"><svg role="group" aria-label="{}">{}</svg></div>',
            description,
            mark_safe("".join([*grid, *axis, *shapes])),
        )


def columns(calendar: Calendar, series: Sequence[Series], events: Sequence[Event] = ()) -> str:
    """Stacked columns, each part of which opens its messages."""
    totals = [sum(counts) for counts in zip(*(one.counts for one in series), strict=True)]
    if not any(totals):
        return ""
    plot = Plot(len(totals), max(totals))
    names, times = [str(period) for period in calendar.periods], [as_query(p.parameters) for p in calendar.periods]
    stacked, shapes, path = [0] * len(totals), [], reverse("messages")
    for colour, one in enumerate(series):
        rest = as_query(tuple(pair for pair in parse_qsl(one.query) if pair[0] not in TIME_FILTERS))
        for number, count in enumerate(one.counts):
            if count:
                address = f"{path}?{times[number]}&{rest}".rstrip("&")
                box = plot.box(number, stacked[number], stacked[number] + count)
                shapes.append(_link(address, colour, f"{one.name}, {names[number]}: {count:,}", box))
                stacked[number] += count
    labels = [format_date(local_day(start), LABEL_FORMATS.get(calendar.unit, "Y")) for start in calendar.starts]
    return plot.svg(f"Messages per {calendar.unit}", labels, [*_marks(plot, calendar, events), *shapes])


def outlook_chart(outlook: Outlook) -> str:
    """The last weeks' days, then each coming day's range with a dot at what is expected."""
    past, coming = outlook["past"], outlook["coming"]
    highest = max([day["count"] for day in past] + [day["high"] for day in coming])
    plot, path = Plot(len(past) + len(coming), highest), reverse("messages")
    shapes = [
        _link(f"{path}?{day['query']}", 0, f"{day_name(day['day'])}: {day['count']:,}", plot.box(n, 0, day["count"]))
        for n, day in enumerate(past)
        if day["count"]
    ]
    today = len(past) - 0.5
    shapes.append(_upright(plot, today, format_html('<text x="{}" dx="5" y="-4">today</text>', plot.x(today))))
    for number, day in enumerate(coming, start=len(past)):
        shapes.append(
            format_html(
                '<g class="expected"><title>{}</title>{}<circle cx="{}" cy="{}" r="2.5"/></g>',
                f"{day_name(day['day'])}: {day['low']:.0f} to {day['high']:.0f}",
                plot.box(number, day["low"], day["high"]),
                plot.x(number),
                plot.y(day["expected"]),
            )
        )
    days: list[date] = [day["day"] for day in past] + [day["day"] for day in coming]
    return plot.svg("Messages per day, past and expected", [format_date(day, "j M") for day in days], shapes)


def sparkline(counts: Sequence[int]) -> str:
    """Neighbouring steps are added up, counting back from the latest, and a remainder at the start is left off."""
    if len(counts) < 2 or not any(counts):
        return ""
    size = ceil(len(counts) / SPARK_POINTS)
    sums = [sum(counts[start : start + size]) for start in range(len(counts) % size, len(counts), size)]
    last, top = len(sums) - 1, max(*sums, SPARK_FLOOR)
    points = " ".join(f"{number},{100 - 100 * count // top}" for number, count in enumerate(sums))
    return mark_safe(
        f'<svg class="spark" viewBox="0 0 {last} 100" preserveAspectRatio="none" aria-hidden="true">'
        f'<polygon points="0,100 {points} {last},100"/><polyline points="{points}"/></svg>'
    )


def _link(address: str, colour: int, title: str, box: SafeString) -> SafeString:
    # Hundreds of stops would trap a keyboard; the legend's links lead to the same messages.
    return mark_safe(
        f'<a href="{escape(address)}" class="c{colour}" tabindex="-1"><title>{escape(title)}</title>{box}</a>'
    )


def _marks(plot: Plot, calendar: Calendar, events: Sequence[Event]) -> list[SafeString]:
    notes = defaultdict(list)
    for event in events:
        for number, period in enumerate(calendar.periods):
            if period.since and period.until and period.since <= event["at"] <= period.until:
                notes[number].append(f"{day_name(local_day(event['at']))}: {event['text']}")
    dot = '<title>{}</title><circle cx="{}" cy="-4" r="5"/>'
    return [_upright(plot, n, format_html(dot, "\n".join(texts), plot.x(n))) for n, texts in notes.items()]


def _upright(plot: Plot, number: float, head: SafeString) -> SafeString:
    return format_html('<g class="mark">{0}<line x1="{1}" x2="{1}" y2="100%"/></g>', head, plot.x(number))


def _round_up(interval: float) -> int:
    """To 1, 2 or 5 times a power of ten."""
    power = 10 ** floor(log10(interval))
    return int(next(step * power for step in (1, 2, 5, 10) if step * power >= interval))
