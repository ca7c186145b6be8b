"""Raise an alert for each new incident, keep it up to date, and close it when the incident ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

import numpy as np
from django.db import transaction
from django.db.models import Count, Q

from core import bulk, state
from feedback.exclusions import counted
from feedback.models import Message, Source
from insights.alerts.counting import DAY, count_customers, surges_among
from insights.alerts.sending import announce
from insights.models import Alert
from learn.counts.incidents import REMEMBERED_DAYS, Incident, follow
from learn.counts.silence import HISTORY_WEEKS, missed_arrivals
from learn.counts.spread import WEEK
from learn.counts.surges import SPANS, is_new


def watch_subtopics(now: datetime) -> None:
    """The sample company is watched apart, so that it neither hides nor causes an alert of the user's."""
    _watch(list(Source.objects.filter(is_sample=False)), None, now)
    for sample in Source.objects.filter(is_sample=True):
        _watch([sample], sample, now)


def watch_sources(now: datetime) -> None:
    """By the time that messages arrived, since a sender may always be hours behind its customers."""
    sent = Message.objects.filter(imported_by=None, source__is_sample=False)
    since = now - (HISTORY_WEEKS + 1) * WEEK * DAY
    for source in Source.objects.filter(is_sample=False):
        arrivals = list(
            sent.filter(source=source, received_at__range=(since, now)).values_list("received_at", flat=True)
        )
        if not arrivals:
            continue
        last = max(arrivals)
        missed = missed_arrivals(np.array([(now - arrival) / DAY for arrival in arrivals]))
        with _one_watcher():
            silences = source.alerts.filter(kind=Alert.Kind.SILENCE, closed_at=None)
            silences.filter(started_at__lt=last).update(closed_at=last, updated_at=now)
            if missed is not None and not silences.update(expected=missed, updated_at=now):
                times = {"started_at": last, "raised_at": now, "updated_at": now}
                announce(source.alerts.create(kind=Alert.Kind.SILENCE, expected=missed, **times))


@contextmanager
def _one_watcher() -> Iterator[None]:
    with transaction.atomic():
        state.touch("alerts")  # Its row stays locked, so a second watcher waits and then sees what this one raised.
        yield


def _watch(sources: list[Source], sample: Source | None, now: datetime) -> None:
    surges = surges_among(sources, now)
    remembered = Q(closed_at=None) | Q(updated_at__gte=now - REMEMBERED_DAYS * DAY)
    with _one_watcher():
        alerts = list(Alert.objects.filter(remembered, source=sample).exclude(kind=Alert.Kind.SILENCE))
        known = [_as_incident(alert) for alert in alerts]
        new = follow(known, surges)
        for alert, incident in zip(alerts, known, strict=True):
            if incident.is_open:
                _update(alert, incident, now)
            elif not alert.closed_at:
                Alert.objects.filter(pk=alert.pk).update(closed_at=now)
        for incident in new:
            alert = _raise(incident, sample, now)
            if not sample:
                announce(alert)


def _as_incident(alert: Alert) -> Incident:
    assert alert.subtopic_id
    return Incident(alert.subtopic_id, set(alert.messages.values_list("pk", flat=True)), is_open=not alert.closed_at)


def _raise(incident: Incident, sample: Source | None, now: datetime) -> Alert:
    surge = incident.surges[0]
    # By its messages' dates: a sub-topic that clustering has only now split off is not a new subject.
    recent = Count("pk", filter=Q(created_at__gt=now - max(SPANS) * DAY))
    sizes = counted().filter(memberships__subtopic=surge.series).aggregate(recent=recent, all=Count("pk"))
    alert = Alert.objects.create(
        kind=Alert.Kind.NEW if is_new(sizes["recent"], sizes["all"]) else Alert.Kind.SPIKE,
        subtopic_id=surge.series,
        source=sample,
        expected=surge.expected,
        started_at=now - surge.span * DAY,
        raised_at=now,
        updated_at=now,
    )
    _update(alert, incident, now)
    return alert


def _update(alert: Alert, incident: Incident, now: datetime) -> None:
    since_start = counted().filter(created_at__gte=alert.started_at)
    for message_ids in bulk.chunks(incident.messages - set(alert.messages.values_list("pk", flat=True))):
        alert.messages.add(*since_start.filter(pk__in=message_ids).values_list("pk", flat=True))
    surge = incident.surges[0]
    alert.subtopic_id = incident.series
    alert.customers = count_customers(counted().filter(alerts=alert))
    alert.expected += surge.expected / surge.span * ((now - alert.updated_at) / DAY)
    alert.updated_at, alert.closed_at = now, None
    alert.save(update_fields=["subtopic", "customers", "expected", "updated_at", "closed_at"])
