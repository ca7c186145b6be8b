"""One sub-topic: how it has gone, what to expect, what answers it and how well."""

from datetime import date, datetime, timedelta
from typing import TypedDict

import numpy as np
from django.utils import timezone

from assist.conditions import written_between
from assist.filters import last_days, start_of
from feedback.mirrors import UNKNOWN
from insights.figures import Count, Figures, Share, Timeframe, also, share_of
from insights.periods import between, local_day, step_numbers
from insights.scope import Scope
from insights.standings import Standing, standings
from insights.tally import Tally
from intents.models import TOPIC, TrainedModel
from learn.counts import forecast
from topics.models import SubTopic

TYPICAL_MESSAGES = 3
SHOWN_ARTICLES = 5
FORECAST_DAYS = 14
MIN_HISTORY_DAYS = 14
MAX_HISTORY_DAYS = 112  # All that the forecast reads.
SHOWN_HISTORY_DAYS = 28
NEW_MODEL = "model"


class Event(TypedDict):
    at: datetime
    kind: str
    text: str


class PastDay(Count):
    day: date


class ComingDay(TypedDict):
    day: date
    expected: float
    low: float
    high: float


class Outlook(TypedDict):
    past: list[PastDay]
    coming: list[ComingDay]
    expected: float


class ArticleCount(Count):
    article_id: str
    title: str
    url: str


class Resolution(Count):
    median_hours: float


class Profile(Timeframe):
    id: int
    name: str
    topic: str | None
    status: str
    merged_into: int | None
    keywords: list[str]
    total: Figures
    typical: list[int]
    events: list[Event]
    outlook: Outlook | None
    most_suggested: list[ArticleCount]
    most_used: list[ArticleCount]
    solved: Share | None
    resolution: Resolution | None


def profile_of(subtopic: SubTopic, tally: Tally) -> Profile:
    """The tally's scope is the sub-topic's messages."""
    scope, members = tally.scope, tally.ledger.members
    typical = members.message[members.typical & (members.subtopic == subtopic.pk)]
    articles = standings(scope)
    solved, resolution = _service(scope)
    return Profile(
        id=subtopic.pk,
        name=subtopic.name,
        topic=subtopic.topic.name if subtopic.topic else None,
        status=subtopic.status,
        merged_into=subtopic.merged_into_id,
        keywords=subtopic.keywords,
        **tally.timeframe,
        total=tally.figures(tally.everything(subtopic.name, subtopic.pk)),
        typical=typical[tally.ledger.holds(scope.visible, typical)][:TYPICAL_MESSAGES].tolist(),
        events=_events(subtopic),
        outlook=_outlook(scope) if subtopic.status == SubTopic.Status.ACTIVE else None,
        most_suggested=_most("suggested", [one for one in articles if one.listed], scope),
        most_used=_most("used", articles, scope),
        solved=solved,
        resolution=resolution,
    )


def _events(subtopic: SubTopic) -> list[Event]:
    """What can move the trend without any customer behaving differently."""
    events = [Event(at=c.created_at, kind=c.kind, text=c.get_kind_display()) for c in subtopic.changes.all()]
    models = TrainedModel.objects.filter(label_set__name=TOPIC).values_list("used_since", "version")
    events += [
        Event(at=at, kind=NEW_MODEL, text=f"Topic model {version} came into use") for at, version in models if at
    ]
    return sorted(events, key=lambda event: event["at"])


def _outlook(scope: Scope) -> Outlook | None:
    """From whole days up to yesterday. A history that has only begun, or has ended, says nothing of tomorrow."""
    today = timezone.localdate()
    yesterday = today - timedelta(days=1)
    length = min((today - local_day(scope.first_written)).days, MAX_HISTORY_DAYS) if scope.first_written else 0
    lately = scope.origin & written_between(scope.ledger, *last_days(MIN_HISTORY_DAYS, yesterday))
    if length < MIN_HISTORY_DAYS or not lately.any():
        return None
    days = [today - timedelta(days=ago) for ago in range(length, 0, -1)]
    history = scope.at_any_time & written_between(scope.ledger, *last_days(length, yesterday))
    numbers = step_numbers([start_of(day) for day in days], scope.ledger.messages.written[history])
    counts = np.bincount(numbers, minlength=length + 1)[1:]
    ahead = forecast(counts, FORECAST_DAYS)
    past = [
        PastDay(day=day, count=count, query=scope.query(between(*last_days(1, day))))
        for day, count in zip(days[-SHOWN_HISTORY_DAYS:], counts[-SHOWN_HISTORY_DAYS:].tolist(), strict=True)
    ]
    coming = [
        ComingDay(day=today + timedelta(days=number), expected=round(expected, 2), low=low, high=high)
        for number, (expected, low, high) in enumerate(
            zip(ahead.expected.tolist(), ahead.low.tolist(), ahead.high.tolist(), strict=True)
        )
    ]
    return Outlook(past=past, coming=coming, expected=round(float(ahead.expected.sum()), 1))


def _service(scope: Scope) -> tuple[Share | None, Resolution | None]:
    rows = np.flatnonzero(scope.messages)
    states, hours = scope.ledger.messages.solved[rows], scope.ledger.messages.hours_to_resolve[rows]
    solved = share_of(int((states == 1).sum()), int((states != UNKNOWN).sum()), scope.query() + also("solved", "true"))
    if not len(hours := hours[~np.isnan(hours)]):
        return solved, None
    median = round(float(np.median(hours)), 2)
    return solved, Resolution(count=len(hours), query=scope.query() + also("resolved", "true"), median_hours=median)


def _most(how: str, articles: list[Standing], scope: Scope) -> list[ArticleCount]:
    """`how` is a count of a standing, and the filter that lists its messages."""
    counted = sorted((-count, one.key, one) for one in articles if (count := getattr(one, how)))
    return [
        ArticleCount(article_id=key, title=one.title, url=one.url, count=-count, query=scope.query() + also(how, key))
        for count, key, one in counted[:SHOWN_ARTICLES]
    ]
