"""One sub-topic: how it has gone, what to expect, what answers it and how well."""

from collections import Counter
from datetime import date, datetime, timedelta
from typing import TypedDict

import numpy as np
from django.db.models import Count as Rows
from django.db.models import Q
from django.utils import timezone

from assist.conditions import is_timed
from assist.filters import last_days, start_of
from assist.models import ArticleLink, Suggestion
from crawler.models import Article
from insights.cohorts import Joined, Seconds, load_cohort, split
from insights.figures import Count, Figures, Share, Tally, Timeframe, also, share_of
from insights.periods import between, local_day
from insights.scope import Scope
from intents.models import TOPIC, TrainedModel
from learn.counts import forecast
from topics.models import SubTopic

TYPICAL_MESSAGES = 3
SHOWN_ARTICLES = 5
LINKED_ARTICLES = 200  # Enough of the most used ids and addresses to find the top few articles among them.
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
    scope = tally.scope
    typical = scope.visible.filter(memberships__subtopic=subtopic, memberships__typical=True).order_by("pk")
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
        typical=list(typical.values_list("pk", flat=True)[:TYPICAL_MESSAGES]),
        events=_events(subtopic),
        outlook=_outlook(scope) if subtopic.status == SubTopic.Status.ACTIVE else None,
        most_suggested=_most_suggested(scope),
        most_used=_most_used(scope),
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
    lately = scope.origin.filter(created_at__range=last_days(MIN_HISTORY_DAYS, yesterday))
    if length < MIN_HISTORY_DAYS or not lately.exists():
        return None
    days = [today - timedelta(days=ago) for ago in range(length, 0, -1)]
    cohort = load_cohort(scope.at_any_time.filter(created_at__range=last_days(length, yesterday)))
    numbers = np.searchsorted([start_of(day).timestamp() for day in days], cohort.times, side="right")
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
    found = scope.messages.aggregate(known=Rows("solved"), yes=Rows("pk", filter=Q(solved=True)))
    solved = share_of(found["yes"], found["known"], scope.query() + also("solved", "true"))
    timed = scope.messages.filter(is_timed(True))
    seconds = split(timed.aggregate(all=Joined(Seconds("resolved_at") - Seconds("created_at")))["all"])
    if not len(seconds):
        return solved, None
    hours = round(float(np.median(seconds)) / 3600, 2)
    return solved, Resolution(count=len(seconds), query=scope.query() + also("resolved", "true"), median_hours=hours)


def _most_suggested(scope: Scope) -> list[ArticleCount]:
    first = Suggestion.objects.filter(rank=0, message__in=scope.messages.values("pk"), article__listed=True)
    counts = first.values_list("article__key").annotate(count=Rows("pk")).order_by("-count", "article__key")
    return _articles(list(counts[:SHOWN_ARTICLES]), scope, "suggested")


def _most_used(scope: Scope) -> list[ArticleCount]:
    """A link names its article by id or by address, and a message can have both."""
    links = ArticleLink.objects.filter(helpful=True, message__in=scope.messages.values("pk"))
    by_name = links.values_list("article").annotate(count=Rows("pk"), ids=Joined("message")).order_by("-count")
    linked = {name: set(split(ids).tolist()) for name, _, ids in by_name[:LINKED_ARTICLES]}
    named = Article.objects.filter(Q(key__in=linked) | Q(url__in=linked)).order_by("key")
    counts = Counter(
        {key: len(linked.get(key, set()) | linked.get(url, set())) for key, url in named.values_list("key", "url")}
    )
    return _articles(counts.most_common(SHOWN_ARTICLES), scope, "used")


def _articles(counts: list[tuple[str, int]], scope: Scope, filter_name: str) -> list[ArticleCount]:
    articles = Article.objects.only("key", "title", "url").in_bulk([key for key, _ in counts], field_name="key")
    return [
        ArticleCount(
            article_id=key,
            title=articles[key].title,
            url=articles[key].url,
            count=count,
            query=scope.query() + also(filter_name, key),
        )
        for key, count in counts
        if key in articles
    ]
