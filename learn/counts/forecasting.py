"""The coming days' counts: a recent level, times the weekday's usual share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learn.counts.spread import WEEK, Numbers, dispersion_of, quantile

HISTORY_DAYS = 16 * WEEK
HALF_LIFE_DAYS = 10
# Weekdays are taken to be alike until each has seen about this many messages.
WEEKDAY_PRIOR = 10
COVERAGE = 0.9


class Forecast(NamedTuple):
    """One value for each day. About nine days in ten fall between `low` and `high`, both included."""

    expected: Numbers
    low: Numbers
    high: Numbers


def forecast(daily_counts: ArrayLike, days: int = 14) -> Forecast:
    """From the counts of whole days up to yesterday, oldest first, forecast `days` days starting with today."""
    # Zeros before the first message are days on which nobody was counting, unless there is little else to go by.
    counts = np.asarray(daily_counts, dtype=np.float64)[-HISTORY_DAYS:]
    if not counts.any():
        return Forecast(np.zeros(days), np.zeros(days), np.zeros(days))
    counts = counts[min(np.flatnonzero(counts)[0], max(len(counts) - WEEK, 0)) :]

    factors = np.resize(_weekday_factors(counts), len(counts) + days)
    past, coming = factors[: len(counts)], factors[len(counts) :]
    weights = 0.5 ** (np.arange(len(counts))[::-1] / HALF_LIFE_DAYS)
    seen = weights @ counts
    level = seen / (weights @ past)
    dispersion = dispersion_of(counts, past * counts.sum() / past.sum()) + 1 / (seen + 1)

    expected = level * coming
    tail = (1 - COVERAGE) / 2
    low, high = quantile(tail, expected, dispersion), quantile(1 - tail, expected, dispersion)
    return Forecast(expected, np.minimum(low, np.floor(expected)), np.maximum(high, np.ceil(expected)))


def _weekday_factors(counts: Numbers) -> Numbers:
    """Seven factors around one, starting with the weekday of the first count."""
    weekdays = np.arange(len(counts)) % WEEK
    seen = np.bincount(weekdays, weights=counts, minlength=WEEK)
    if_alike = np.bincount(weekdays, minlength=WEEK) * counts.mean()
    return np.asarray((seen + WEEKDAY_PRIOR) / (if_alike + WEEKDAY_PRIOR))
