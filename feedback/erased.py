"""Keep out what has been erased or is past the retention period, however it comes again."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from core import bulk
from feedback.incoming import hashed
from feedback.models import Message, Tombstone


def retention_start() -> datetime | None:
    return timezone.now() - timedelta(days=settings.VOC_RETENTION_DAYS) if settings.VOC_RETENTION_DAYS else None


def message_marks(message: Message, source_name: str) -> list[str]:
    """One for its place in its source, whatever its words become, and one for a copy of its file under any name."""
    if not message.key:
        return []
    return [_mark(source_name, message.key), _mark(message.key, message.subject.split(), message.text.split())]


def customer_mark(customer: str) -> str:
    return _mark(customer.strip().casefold())


def remember(marks: Iterable[str]) -> None:
    Tombstone.objects.bulk_create(
        [Tombstone(mark=mark) for mark in set(marks)],
        update_conflicts=True,
        unique_fields=["mark"],
        update_fields=["erased_at"],
    )


def are_erased(arrivals: Sequence[Message], source_name: str) -> list[bool]:
    """An erased customer can write again: only what they wrote before the erasure, or at an unknown time, stays out."""
    start = retention_start()
    if not (start or bulk.select("SELECT 1 FROM feedback_tombstone LIMIT 1")):
        return [False] * len(arrivals)
    own = [message_marks(arrival, source_name) for arrival in arrivals]
    customers = [customer_mark(arrival.customer) if arrival.customer else "" for arrival in arrivals]
    wanted = {*filter(None, customers), *(mark for marks in own for mark in marks)}
    erased_at = dict(Tombstone.objects.filter(mark__in=wanted).values_list("mark", "erased_at"))
    return [
        any(mark in erased_at for mark in marks)
        or (customer in erased_at and (not arrival.created_at or arrival.created_at < erased_at[customer]))
        or bool(start and arrival.created_at and arrival.created_at < start)
        for arrival, marks, customer in zip(arrivals, own, customers, strict=True)
    ]


def _mark(*parts: object) -> str:
    return hashed(*parts).hex()
