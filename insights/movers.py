"""Which groups have changed by more than chance since the period before."""

from collections.abc import Callable
from math import sqrt
from statistics import NormalDist
from typing import TypedDict

from insights.figures import Figures
from insights.tally import Group, Tally

SHOWN = 5
MIN_CHANGE = 5  # Fewer messages than this are no news, whatever the percentage.
MIN_JUDGED = 10
MIN_SCORE = 2.0
FALSE_MOVERS = 0.25  # How many a list may show on average when nothing has changed, however many groups there are.


class Movers(TypedDict):
    rising: list[Figures]
    falling: list[Figures]
    more_negative: list[Figures]


def find_movers(tally: Tally, groups: list[Group], total: Group) -> Movers:
    def growth(group: Group) -> float:
        return growth_score(group.now.size, group.before.size, total.now.size, total.before.size)

    def souring(group: Group) -> float:
        return share_score(*group.now.negatives, *group.before.negatives)

    def top(score: Callable[[Group], float]) -> list[Figures]:
        needed = needed_score(len(groups))
        notable = sorted((group for group in groups if score(group) >= needed), key=score, reverse=True)
        return [tally.figures(group) for group in notable[:SHOWN]]

    return Movers(rising=top(growth), falling=top(lambda group: -growth(group)), more_negative=top(souring))


def needed_score(groups: int) -> float:
    return max(MIN_SCORE, NormalDist().inv_cdf(1 - FALSE_MOVERS / max(groups, 1)))


def growth_score(count: int, before: int, total: int, total_before: int) -> float:
    """Standard deviations of change, in number and in share alike.

    Twice the messages about everything moves nothing, and neither does a share that another group's spike squeezed.
    """
    if abs(count - before) < MIN_CHANGE or not total or not total_before:
        return 0.0
    in_number = (count - before) / sqrt(count + before)
    in_share = _difference(count, total, before, total_before)
    return min(in_number, in_share, key=abs) if in_number * in_share > 0 else 0.0


def share_score(count: int, of: int, before: int, of_before: int) -> float:
    if count < MIN_CHANGE or min(of, of_before) < MIN_JUDGED:
        return 0.0
    return _difference(count, of, before, of_before)


def _difference(count: int, of: int, before: int, of_before: int) -> float:
    """The z-test of two proportions."""
    pooled = (count + before) / (of + of_before)
    spread = sqrt(pooled * (1 - pooled) * (1 / of + 1 / of_before))
    return (count / of - before / of_before) / spread if spread else 0.0
