"""Erase messages for good. What was learned from them goes afterwards, in the job `forget`."""

from django.db import transaction
from django.db.models import Min, Q, QuerySet

from core import audit, bulk, jobs
from feedback import erased, uploads
from feedback.models import Forgetting, Message


def erase_messages(messages: QuerySet[Message], *, by: str) -> int:
    return _erase(messages, "chosen one by one", by=by)


def messages_of(customer: str) -> QuerySet[Message]:
    return Message.objects.filter(customer__iexact=customer.strip()).exclude(customer="")


def erase_customer(customer: str, *, by: str) -> int:
    erased.remember([erased.customer_mark(customer)])
    return _erase(messages_of(customer), "all of one customer's", by=by)


def erase_expired() -> int:
    """Intake refuses a dated message by its age, so only those without a date need to be remembered."""
    if not (start := erased.retention_start()):
        return 0
    expired = Message.objects.filter(Q(created_at__lt=start) | Q(created_at=None, received_at__lt=start))
    if not expired.exists():
        return 0
    return _erase(expired, f"from before {start:%Y-%m-%d}", by="retention period", remembered=Q(created_at=None))


def remove(messages: QuerySet[Message], *, remembered: Q | None = None) -> int:
    """Delete them in chunks, so that others are stored meanwhile. The `remembered` ones can never be stored again."""
    count = 0
    for page in bulk.pages(messages):
        chunk = Message.objects.filter(pk__in=[pk for (pk,) in page])
        with transaction.atomic():
            if remembered is not None:
                kept_out = chunk.filter(remembered).select_related("source")
                erased.remember(mark for each in kept_out for mark in erased.message_marks(each, each.source.name))
            if since := chunk.aggregate(first=Min("received_at"))["first"]:
                taught = chunk.exclude(annotations=None).values_list("annotations__label_set", flat=True).distinct()
                Forgetting.objects.create(since=since, label_set_ids=list(taught))
                jobs.enqueue("forget")
            chunk.only("pk").delete()
        count += len(page)
    return count


def _erase(messages: QuerySet[Message], which: str, *, by: str, remembered: Q = Q()) -> int:  # noqa: B008
    count = remove(messages, remembered=remembered)
    uploads.delete_waiting()
    audit.record(audit.Action.ERASURE, f"{count:,} message{'s' * (count != 1)}, {which}", by=by)
    return count
