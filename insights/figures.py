"""The numbers that every page shows for a group of messages, each with the query that lists those messages."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple, TypedDict

import numpy as np
from django.db.models import QuerySet

from assist.conditions import shipped_labels
from assist.filters import end_of, start_of
from assist.ratings import NPS, Scale, scale_of
from feedback.models import Message, Source
from insights.cohorts import NO_IDS, UNDATED, Cohort, Ids, Joined, id_range, ids_by, load_cohort, split
from insights.periods import Calendar, Period, Step, calendar_of, local_day
from insights.scope import Scope, Span, as_query, span_of
from intents.models import SENTIMENT, Label, Tag
from learn.arrays import Indices
from topics.models import Membership, SubTopic

LOWEST_PROMOTER, LOWEST_PASSIVE = 9, 7


class Count(TypedDict):
    count: int
    query: str


class Share(Count):
    of: int
    share: float


class Rating(Count):
    scale: str
    name: str
    value: float  # The mean; for NPS, promoters less detractors from -100 to 100.


class Measures(Count):
    negative: Share | None
    ratings: list[Rating]


class Figures(Measures):
    id: int | None
    name: str
    trend: list[int]  # By step.
    before: Measures | None


class Timeframe(TypedDict):
    period: Span
    period_before: Span | None
    unit: str
    steps: list[Step]


class Group(NamedTuple):
    """Some of a tally's messages, as rows in its period and in the one before."""

    id: int | None
    name: str
    narrowing: str  # What to add to a query to choose them.
    now: Indices
    before: Indices


class Facts(NamedTuple):
    negative: Ids
    judged: Ids  # All that have a sentiment.
    negative_filter: str
    ratings: dict[Scale, tuple[Ids, np.ndarray]]  # Messages, and what each adds to the mean.


class Window:
    """One period's messages, with each one's sentiment and rating."""

    def __init__(self, cohort: Cohort, query: str, facts: Facts) -> None:
        self.cohort, self.query, self.facts = cohort, query, facts
        self.negative = np.isin(cohort.ids, facts.negative)
        self.judged = np.isin(cohort.ids, facts.judged)
        self.scales = list(facts.ratings)
        self.scale_numbers = np.zeros(len(cohort), dtype=np.intp)  # From 1; 0 is unrated.
        self.points = np.zeros(len(cohort))
        for number, (ids, points) in enumerate(facts.ratings.values(), start=1):
            rows = cohort.rows(ids)
            self.scale_numbers[rows] = number
            self.points[rows] = points[np.isin(ids, cohort.ids)]

    def negatives(self, rows: Indices) -> tuple[int, int]:
        """How many are negative, and how many have a sentiment at all."""
        return int(np.count_nonzero(self.negative[rows])), int(np.count_nonzero(self.judged[rows]))

    def measures(self, rows: Indices, narrowing: str) -> Measures:
        query = self.query + narrowing
        negative, judged = self.negatives(rows)
        numbers = self.scale_numbers[rows]
        rated, sums = np.bincount(numbers)[1:].tolist(), np.bincount(numbers, self.points[rows])[1:].tolist()
        ratings = [
            Rating(count=count, query=f"{query}&scale={key}", scale=key, name=name, value=round(total / count, 2))
            for (key, name), count, total in zip(self.scales, rated, sums, strict=False)
            if count
        ]
        negative_share = share_of(negative, judged, query + self.facts.negative_filter)
        return Measures(count=len(rows), query=query, negative=negative_share, ratings=ratings)


class Tally:
    """A scope's messages, ready to be counted under any label or sub-topic without another query."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        now = load_cohort(scope.messages)
        before = load_cohort(scope.before.within(scope.at_any_time)) if scope.before else Cohort(NO_IDS, NO_IDS)
        self.id_range = id_range(now, before)
        facts = self._facts()
        self.now = Window(now, scope.query(), facts)
        self.before = Window(before, scope.query(scope.before), facts)
        self.calendar = calendar_for(scope.period, now)
        self.step_numbers = step_numbers(self.calendar, now)

    def tagged(self, labels: list[Label]) -> dict[int, Ids]:
        tags = Tag.objects.filter(label__in=[label.pk for label in labels], message__id__range=self.id_range)
        return ids_by(tags, "label")

    @cached_property
    def members(self) -> dict[int, Ids]:
        """By sub-topic, whatever its status."""
        # Naming them all leads SQLite to the index that is already in their order.
        members = Membership.objects.filter(subtopic__in=SubTopic.objects.all(), message__id__range=self.id_range)
        return ids_by(members, "subtopic")

    def everything(self, name: str, pk: int | None = None) -> Group:
        return Group(pk, name, "", np.arange(len(self.now.cohort)), np.arange(len(self.before.cohort)))

    def group(self, ids: Ids, name: str, narrowing: str, pk: int | None = None) -> Group:
        return Group(pk, name, narrowing, self.now.cohort.rows(ids), self.before.cohort.rows(ids))

    def figures(self, group: Group) -> Figures:
        return Figures(
            id=group.id,
            name=group.name,
            **self.now.measures(group.now, group.narrowing),
            trend=trend_of(self.calendar, self.step_numbers[group.now]),
            before=self.before.measures(group.before, group.narrowing) if self.scope.before else None,
        )

    @property
    def timeframe(self) -> Timeframe:
        before = span_of(self.scope.before) if self.scope.before else None
        calendar = self.calendar
        return Timeframe(
            period=span_of(self.scope.period), period_before=before, unit=calendar.unit, steps=calendar.steps
        )

    def _facts(self) -> Facts:
        by_sentiment = self.tagged(list(Label.objects.filter(label_set__name=SENTIMENT)))
        both = replace(self.scope.period, since=(self.scope.before or self.scope.period).since)
        ratings = _ratings(both.within(self.scope.visible))
        if negative := shipped_labels(SENTIMENT, "negative").first():
            judged = np.concatenate([NO_IDS, *by_sentiment.values()])
            return Facts(by_sentiment.get(negative.pk, NO_IDS), judged, label_filter(SENTIMENT, negative), ratings)
        return Facts(NO_IDS, NO_IDS, "", ratings)


def label_filter(label_set: str, label: Label) -> str:
    return also("label", f"{label_set}:{label.name}")


def also(name: str, value: object) -> str:
    return "&" + as_query(((name, str(value)),))


def share_of(count: int, of: int, query: str) -> Share | None:
    return Share(count=count, query=query, of=of, share=round(count / of, 4)) if of else None


def calendar_for(period: Period, cohort: Cohort) -> Calendar:
    """An open end of the period is where its messages end."""
    dated = cohort.times[cohort.times != UNDATED]
    if not len(dated):
        return calendar_of(period.since, period.until) if period.since and period.until else Calendar("day", [])
    first, last = (local_day(datetime.fromtimestamp(int(time), UTC)) for time in (dated.min(), dated.max()))
    return calendar_of(period.since or start_of(first), period.until or end_of(last))


def step_numbers(calendar: Calendar, cohort: Cohort) -> Indices:
    """Each message's step, from 1. Those without a date get 0."""
    starts = np.floor([start.timestamp() for start in calendar.starts]).astype(np.int64)
    return np.searchsorted(starts, cohort.times, side="right")


def trend_of(calendar: Calendar, numbers: Indices) -> list[int]:
    return list(np.bincount(numbers, minlength=len(calendar.periods) + 1)[1:].tolist())


def _ratings(messages: QuerySet[Message]) -> dict[Scale, tuple[Ids, np.ndarray]]:
    sources = Source.objects.in_bulk()
    groups = messages.filter(rating__isnull=False).values_list("source", "channel").order_by()
    parts: dict[Scale, list[tuple[str, str]]] = {}
    for source, channel, ids, ratings in groups.annotate(ids=Joined("pk"), ratings=Joined("rating")):
        if source in sources:
            parts.setdefault(scale_of(sources[source], channel), []).append((ids, ratings))
    found = {}
    for scale, pairs in sorted(parts.items()):
        points = split(",".join(ratings for _, ratings in pairs), np.float64)
        if scale == NPS:
            points = np.select([points >= LOWEST_PROMOTER, points >= LOWEST_PASSIVE], [100, 0], -100)
        found[scale] = split(",".join(ids for ids, _ in pairs)), points
    return found
