"""Pending messages as a queue: a worker leases a batch, and a lease that runs out frees it for another."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from math import ceil
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from core.wake import wake
from feedback.models import Message

BATCH_SIZE = 512
BATCH_CHARACTERS = 80_000
COUNTED_CHARACTERS = 1200  # The encoder reads about this much of a text.
LEASE = timedelta(seconds=30)
MAX_ATTEMPTS = 5


class Claimed(NamedTuple):
    id: int
    subject: str
    text: str
    live: bool
    attempts: int


class Batch(NamedTuple):
    messages: list[Claimed]
    leased_until: datetime


def pending() -> QuerySet[Message]:
    return Message.objects.filter(status=Message.Status.PENDING)


def claimable() -> QuerySet[Message]:
    return pending().filter(Q(leased_until=None) | Q(leased_until__lt=timezone.now()))


def claim(share: float = 1) -> Batch | None:
    """Lease the next messages, live ones first: this share of a whole batch."""
    if not claimable().exists():  # Spares an idle SQLite its write lock.
        return None
    with transaction.atomic():
        waiting = claimable().select_for_update(skip_locked=True).order_by("-live", "id")
        first = [Claimed(*row) for row in waiting.values_list(*Claimed._fields)[: ceil(share * BATCH_SIZE)]]
        messages = _batch_from(first, share * BATCH_CHARACTERS)
        leased_until = timezone.now() + LEASE
        chosen = Message.objects.filter(pk__in=[message.id for message in messages])
        chosen.update(leased_until=leased_until, attempts=F("attempts") + 1)
    return Batch(messages, leased_until) if messages else None


def _batch_from(waiting: Sequence[Claimed], characters: float) -> list[Claimed]:
    batch: list[Claimed] = []
    size = 0
    for message in waiting:
        # A message that was tried before may be what killed a worker, so it goes alone.
        if batch and (message.attempts or batch[0].attempts or message.live != batch[0].live or size > characters):
            break
        batch.append(message)
        size += min(len(message.subject) + len(message.text), COUNTED_CHARACTERS)
    return batch


def still_held(batch: Batch) -> QuerySet[Message]:
    """Those of a batch that nobody has edited, deleted or taken over since it was claimed."""
    return Message.objects.filter(pk__in=[message.id for message in batch.messages], leased_until=batch.leased_until)


def release(batch: Batch) -> None:
    still_held(batch).update(leased_until=None, attempts=F("attempts") - 1)


def requeue(messages: QuerySet[Message]) -> int:
    count = messages.update(status=Message.Status.PENDING, reason="", attempts=0, leased_until=None)
    wake("process_messages")
    return count


def lock_finished(message_ids: Sequence[int]) -> set[int]:
    """Those that still exist and are done, held until the transaction ends so that results can be written for them."""
    finished = Message.objects.filter(pk__in=message_ids, status=Message.Status.DONE)
    return set(finished.select_for_update(no_key=True).order_by("pk").values_list("pk", flat=True))
