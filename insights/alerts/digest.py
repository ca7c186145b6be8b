"""The weekly digest: what customers wrote about from Monday to Sunday, beside the week before."""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from django.db.models import Count, QuerySet
from django.urls import reverse
from django.utils import dateformat, timezone

from core.address import public_address
from feedback.exclusions import counted
from feedback.models import Message
from insights.alerts.channels import Notice
from insights.alerts.listing import all_alerts
from topics.models import SubTopic

WEEK = timedelta(weeks=1)
SENT_AFTER = timedelta(hours=8)  # Monday's midnight: in time for the working day.
LISTED = 5


class Mention(NamedTuple):
    id: int
    name: str
    messages: int
    week_before: int

    def __str__(self) -> str:
        return f"{self.name}: {self.messages:,} (before: {self.week_before:,})"


def last_week(now: datetime) -> date:
    """The Monday of the latest week whose digest is due."""
    day = (timezone.localtime(now) - SENT_AFTER).date()
    return day - timedelta(days=day.weekday()) - WEEK


def has_news(monday: date) -> bool:
    return _written(monday).exists() or _written(monday - WEEK).exists()


def digest_of(monday: date) -> Notice:
    total, total_before = _written(monday).count(), _written(monday - WEEK).count()
    mentions = _mentions(monday)
    top = sorted(mentions, key=lambda mention: -mention.messages)[:LISTED]
    grown = [mention for mention in mentions if mention.messages > mention.week_before]
    rising = sorted(grown, key=lambda mention: mention.week_before - mention.messages)[:LISTED]
    raised = all_alerts().filter(raised_at__range=_bounds(monday)).exclude(source__is_sample=True)

    lines = [f"Messages: {total:,} (the week before: {total_before:,})"]
    sections: dict[str, Iterable[object]] = {"Most written about": top, "Rising most": rising, "Alerts": raised}
    for heading, items in sections.items():
        if items:
            lines += ["", heading, *(f"• {item}" for item in items)]
    sunday = monday + timedelta(days=6)
    url = public_address() + reverse("overview", query={"since": monday.isoformat(), "until": sunday.isoformat()})
    data = {
        "week": monday.isoformat(),
        "messages": total,
        "week_before": total_before,
        "top": [mention._asdict() for mention in top],
        "rising": [mention._asdict() for mention in rising],
        "alerts": [{"id": alert.pk, "kind": alert.kind, "name": alert.name} for alert in raised],
        "url": url,
    }
    return Notice("digest.weekly", f"The week of {dateformat.format(monday, 'j F Y')}", lines, url, data)


def _bounds(monday: date) -> tuple[datetime, datetime]:
    zone = timezone.get_current_timezone()
    return datetime.combine(monday, time.min, zone), datetime.combine(monday + timedelta(days=6), time.max, zone)


def _written(monday: date) -> QuerySet[Message]:
    return counted().filter(source__is_sample=False, created_at__range=_bounds(monday))


def _mentions(monday: date) -> list[Mention]:
    def sizes(week: date) -> QuerySet[SubTopic, tuple[int, str, int]]:
        written = SubTopic.objects.filter(status=SubTopic.Status.ACTIVE, memberships__message__in=_written(week))
        return written.annotate(size=Count("pk")).order_by("pk").values_list("pk", "name", "size")

    before = {pk: size for pk, _, size in sizes(monday - WEEK)}
    return [Mention(pk, name, size, before.get(pk, 0)) for pk, name, size in sizes(monday)]
