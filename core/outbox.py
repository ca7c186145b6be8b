"""Calls to other systems as rows: added with the change that causes them, and made at least once."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from core.errors import Refusal, explain
from core.http import DeliveryError
from core.models import OutboxEntry
from core.wake import wake

logger = logging.getLogger(__name__)

Sender = Callable[[OutboxEntry], None]  # Raises DeliveryError. It may be called again for an entry that got through.
Status = OutboxEntry.Status

LEASE = timedelta(minutes=2)  # Longer than the few calls that one entry takes.
WAITS = [timedelta(seconds=seconds) for seconds in (5, 15, 60, 180, 600, 1800)]  # After each failure; the last repeats.
PATIENCE = timedelta(days=3)  # An outage can last a weekend.
KEPT_FOR = timedelta(days=30)  # Also how long a repeated key is recognised.


def add(kind: str, payload: dict[str, Any], *, key: str, message_id: int | None = None, destination: str = "") -> None:
    """Call it in the transaction that makes the change. The payload holds ids, never a customer's text.

    A key that this kind has had before adds nothing. The entry is erased with its message. Entries for one
    destination, which by default is the kind, are sent one at a time and wait together when it is in trouble.
    """
    entry = OutboxEntry(kind=kind, key=key, payload=payload, message_id=message_id, destination=destination or kind)
    OutboxEntry.objects.bulk_create([entry], ignore_conflicts=True)
    wake("deliver")


def due() -> QuerySet[OutboxEntry]:
    busy = OutboxEntry.objects.filter(status=Status.SENDING).values("destination")
    return OutboxEntry.objects.filter(status=Status.PENDING, due_at__lte=timezone.now()).exclude(destination__in=busy)


def deliver_next(senders: Mapping[str, Sender]) -> bool:
    """Try the entry that has been due the longest. False means that there was none."""
    entry = due().filter(kind__in=senders).order_by("due_at", "pk").first()
    if entry is None:
        return False
    if _claim(entry):
        try:
            senders[entry.kind](entry)
        except Exception as error:
            _record_failure(entry, error)
        else:
            _held(entry).update(status=Status.DELIVERED, error="", finished_at=timezone.now())
    return True


def retry(entries: QuerySet[OutboxEntry]) -> int:
    """Try those that have failed or are waiting again at once."""
    now = timezone.now()
    unsent = entries.filter(status__in=[Status.FAILED, Status.PENDING])
    count = unsent.update(status=Status.PENDING, due_at=now, queued_at=now, finished_at=None)
    wake("deliver")
    return count


def recover_abandoned() -> None:
    abandoned = OutboxEntry.objects.filter(status=Status.SENDING, due_at__lt=timezone.now())
    if abandoned.exists():  # An update takes SQLite's write lock even when it matches nothing.
        abandoned.update(status=Status.PENDING, error="Its process stopped.")


def forget_old() -> None:
    OutboxEntry.objects.filter(finished_at__lt=timezone.now() - KEPT_FOR).delete()


def _claim(entry: OutboxEntry) -> bool:
    waiting = OutboxEntry.objects.filter(pk=entry.pk, status=Status.PENDING, attempts=entry.attempts)
    entry.attempts += 1
    with suppress(IntegrityError), transaction.atomic():  # Another worker has just begun on its destination.
        return bool(waiting.update(status=Status.SENDING, attempts=F("attempts") + 1, due_at=timezone.now() + LEASE))
    return False


def _held(entry: OutboxEntry) -> QuerySet[OutboxEntry]:
    """Empty if the lease ran out and another worker took over."""
    return OutboxEntry.objects.filter(pk=entry.pk, attempts=entry.attempts)


def _record_failure(entry: OutboxEntry, error: Exception) -> None:
    if not isinstance(error, Refusal):
        logger.exception("Outbox entry %s (%s) failed.", entry.pk, entry.kind)
    failure = error if isinstance(error, DeliveryError) else DeliveryError(explain(error))
    now = timezone.now()
    if failure.permanent or now > entry.queued_at + PATIENCE:
        _held(entry).update(status=Status.FAILED, error=str(failure), finished_at=now)
        return
    asked = timedelta(seconds=failure.retry_after or 0)
    wait = asked or WAITS[min(entry.attempts, len(WAITS)) - 1]
    resume_at = now + (asked or WAITS[0])
    with transaction.atomic():
        others = OutboxEntry.objects.filter(status=Status.PENDING, destination=entry.destination, due_at__lt=resume_at)
        others.update(due_at=resume_at)
        _held(entry).update(status=Status.PENDING, error=str(failure), due_at=now + wait)
