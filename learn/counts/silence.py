"""Whether a source has been quiet for longer than its own habits explain."""

import math

import numpy as np

from learn.counts.spread import WEEK, Numbers, chance_of_at_least, dispersion_of

HISTORY_WEEKS = 8
MIN_SILENCE_DAYS = 1 / 8  # A shorter one is over before anyone has looked into it.
# Arrivals count by the ten-minute slots that they fill, so that a batch or a catch-up is one sign of life.
SLOTS_PER_DAY = 144
MAX_CHANCE = 1e-4  # A source is looked at after each of its messages, so there are many chances to be wrong.


def missed_arrivals(ages: Numbers) -> float | None:
    """How many messages would have come since the last one, or None if such a pause is ordinary.

    `ages` are the days since each message arrived. The pause is compared with the same hours of earlier weeks.
    """
    if not len(ages) or (pause := float(ages.min())) < MIN_SILENCE_DAYS:
        return None
    starts = [WEEK * week for week in range(math.ceil(pause / WEEK), HISTORY_WEEKS + 1)]
    stretches = [ages[(ages >= start) & (ages < start + pause)] for start in starts if start + pause <= ages.max()]
    slots = np.array([len(np.unique(np.floor(stretch * SLOTS_PER_DAY))) for stretch in stretches], dtype=np.float64)
    if not slots.any():
        return None
    usual = np.full(len(slots), slots.mean())
    dispersion = dispersion_of(slots, usual) + 1 / slots.sum()
    if 1 - chance_of_at_least(1, usual, dispersion)[0] > MAX_CHANCE:
        return None
    return float(np.median([len(stretch) for stretch in stretches]))
