"""Find the series that more people are writing about than chance explains.

Every span ends now and is compared with the same hours of earlier days, so a look at any time of day sees whole spans.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from learn.arrays import Indices
from learn.counts.spread import WEEK, Numbers, chance_of_at_least, dispersion_of

SPANS = (1 / 8, 1.0, 3.0)  # In days: a sudden outage, a bad day, and a slow rise.
HISTORY_DAYS = 8 * WEEK
MIN_HISTORY_DAYS = WEEK  # Until each weekday has been seen, nothing is known to be unusual.
MIN_WRITERS = 6  # Fewer are quicker answered than announced.
# The chance of a false alarm that a day's looks may take, shared among all series and spans.
DAILY_CHANCE = 0.005
# Looks at overlapping spans are far from independent: they take about this many chances in each span's length.
LOOKS_PER_SPAN = 5
# An incident lasts while its last day is this unlikely. That is easier to meet than the alarm, so it does not flicker.
LASTING_CHANCE = 0.01
# Every series is taken to have had this many more writers, as one that was always empty is not thereby impossible.
PRIOR_WRITERS = 2
NEW_SHARE = 0.7  # A series is new if this share of all its messages came within the longest span.
MIN_ACTIVE_DAYS = 5
CAPPING_ROUNDS = 4


class Sightings(NamedTuple):
    """One row for each message in each of its series. Series -1 holds what only adds to the overall volume."""

    messages: Indices
    series: Indices
    writers: Indices  # Rows with the same number count once a day.
    ages: Numbers  # Days since it was written.


class Surge(NamedTuple):
    series: int
    messages: frozenset[int]
    span: float
    expected: float  # Writers in the span.
    is_alarming: bool  # Otherwise it is only enough to keep an incident going.


class Verdict(NamedTuple):
    """For one span, with a value for each series."""

    writers: Numbers
    expected: Numbers
    chances: Numbers


def find_surges(sightings: Sightings, history_days: int) -> list[Surge]:
    """The unusually busy series, the most unusual first. The sightings are complete for `history_days` days."""
    days = min(history_days, HISTORY_DAYS)
    known = (sightings.ages >= 0) & (sightings.ages < days)
    sightings = Sightings._make(column[known] for column in sightings)
    if days < MIN_HISTORY_DAYS or not known.any():
        return []
    names, numbers = np.unique(sightings.series, return_inverse=True)
    verdicts = [_judge(_daily_writers(sightings, numbers, span, days), span) for span in SPANS]
    ranked = sorted(_surges(sightings, names, verdicts), key=lambda found: found[0])
    return [surge for _, surge in ranked]


def is_new(recent_messages: int, all_messages: int) -> bool:
    return recent_messages >= NEW_SHARE * all_messages


def days_known(ages: Numbers) -> int:
    """For how many whole days a source has been sending. A trial message long before the rest is not its start."""
    active_days = np.unique(np.floor(ages))
    if len(active_days) < MIN_ACTIVE_DAYS:
        return 0
    return int(min(active_days.max(), 2 * np.median(active_days)))


def _surges(sightings: Sightings, names: Indices, verdicts: list[Verdict]) -> Iterator[tuple[float, Surge]]:
    writers, expected, chances = (np.array(column) for column in zip(*verdicts, strict=True))
    spans = np.array(SPANS)[:, None]
    lasting = ((chances < LASTING_CHANCE) & (spans <= 1)).any(axis=0)
    risks = chances * len(names) * len(SPANS) * LOOKS_PER_SPAN / spans
    alarming = (risks < DAILY_CHANCE) & (writers >= MIN_WRITERS)
    for number in np.flatnonzero(lasting & (names >= 0)):
        best = np.lexsort((risks[:, number], ~alarming[:, number]))[0]
        inside = (sightings.series == names[number]) & (sightings.ages < SPANS[best])
        surge = Surge(
            series=int(names[number]),
            messages=frozenset(sightings.messages[inside].tolist()),
            span=SPANS[best],
            expected=float(expected[best, number]),
            is_alarming=bool(alarming[best, number]),
        )
        yield float(risks[best, number]), surge


def _daily_writers(sightings: Sightings, numbers: Indices, span: float, days: int) -> Numbers:
    """(series, days ago): the different writers in each day, or in its last hours if the span is shorter."""
    inside = sightings.ages % 1 < span
    cells = numbers[inside] * days + sightings.ages[inside].astype(np.intp)
    size = (numbers.max() + 1) * days
    distinct = np.unique(sightings.writers[inside] * size + cells)
    return np.bincount(distinct % size, minlength=size).reshape(-1, days).astype(np.float64)


def _judge(daily: Numbers, span: float) -> Verdict:
    recent_days = math.ceil(span)
    writers, earlier = daily[:, :recent_days].sum(axis=1), daily[:, recent_days:]
    usual = _usual_days(daily, recent_days)
    expected = usual[:, :recent_days].sum(axis=1)
    expected *= _volume_factors(writers, expected)
    # Two doubts add up: how much the rate swings from day to day, and how well the earlier days measured it.
    swing = dispersion_of(_capped(earlier, usual[:, recent_days:]), usual[:, recent_days:])
    dispersion = swing + 1 / (earlier.sum(axis=1) + PRIOR_WRITERS)
    return Verdict(writers, expected, chance_of_at_least(writers, expected, dispersion))


def _usual_days(daily: Numbers, recent_days: int) -> Numbers:
    """What each series would have on each day, judged from the days before the recent ones."""
    earlier = daily[:, recent_days:]
    weekdays = np.arange(daily.shape[1]) % WEEK
    typical = np.zeros((len(daily), WEEK))
    overall = np.ones(WEEK)
    totals = earlier.sum(axis=0)
    for weekday in np.unique(weekdays[recent_days:]):
        alike = weekdays[recent_days:] == weekday
        typical[:, weekday] = np.median(earlier[:, alike], axis=1)
        overall[weekday] = (np.median(totals[alike]) + 1) / (np.median(totals) + 1)
    shape = (overall / overall.mean())[weekdays]

    # An earlier incident is cut down to size, so that it neither hides the next nor ends its own second day.
    kept = earlier
    for _ in range(CAPPING_ROUNDS):
        level = (kept.sum(axis=1) + PRIOR_WRITERS) / shape[recent_days:].sum()
        # A series can have a weekday of its own, such as the day that invoices go out.
        usual = np.maximum(np.outer(level, shape), typical[:, weekdays])
        kept = _capped(earlier, usual[:, recent_days:])
    return np.asarray(usual)


def _volume_factors(writers: Numbers, expected: Numbers) -> Numbers:
    """How much busier than usual all the other series are. A quiet day makes no series suspect, so it is at least 1."""
    kept = writers
    for _ in range(CAPPING_ROUNDS):  # One flood is not a busy day, and must not hide another.
        kept = _capped(writers, expected * max(kept.sum() / expected.sum(), 1))
    others = (kept.sum() - kept + MIN_WRITERS) / (expected.sum() - expected + MIN_WRITERS)
    return np.asarray(np.maximum(others, 1))


def _capped(counts: Numbers, usual: Numbers) -> Numbers:
    """Ordinary swings pass, in a small count (by its root) as in a large one (by half of it)."""
    return np.asarray(np.minimum(counts, 1.5 * usual + 3 * np.sqrt(usual) + 1))
