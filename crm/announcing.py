"""Tell those who want to know that messages have their results: their tickets, and outgoing webhooks."""

from collections.abc import Sequence
from uuid import uuid4

from django.db.models import Q, QuerySet
from django.utils import timezone

from assist.results import results_of
from core import http, outbox
from core.address import public_address
from core.models import OutboxEntry
from crm.models import FRESH_FOR, Connection, Subscription, Ticket
from crm.queueing import queue_writes
from feedback.models import Message

EVENT = "outgoing_event"
CLASSIFIED = "message.classified"


def announce(message_ids: Sequence[int]) -> None:
    """Called in the transaction that stores these messages' results. With nobody listening it costs one query."""
    subscriptions = Subscription.objects.filter(active=True)
    writers = Connection.objects.filter(writing=Connection.Writing.ON)
    if not writers.values("pk").union(subscriptions.values("pk"), all=True).exists():
        return
    # History is no news, whether it comes from a file, a CRM or the sample company.
    news = Message.objects.filter(pk__in=message_ids, imported_by=None, source__is_sample=False)
    news = news.filter(created_at__gte=timezone.now() - FRESH_FOR)
    queue_writes(Ticket.objects.filter(message__in=news))
    for subscription in subscriptions:
        for message_id in _wanted(subscription, news).values_list("pk", flat=True).distinct():
            outbox.add(
                EVENT,
                {"subscription": subscription.pk, "event_id": f"msg_{uuid4().hex}"},
                key=f"{subscription.pk}:{message_id}",
                message_id=message_id,
                destination=subscription.outbox_name,
            )


def _wanted(subscription: Subscription, messages: QuerySet[Message]) -> QuerySet[Message]:
    if not subscription.is_filtered:
        return messages
    chosen = Subscription.labels.through.objects.filter(subscription=subscription)
    labelled = Q(tags__label__in=chosen.values("label")) | Q(tags__label__in=chosen.values("label__merged_into"))
    return messages.filter(labelled, tags__confident=True)


def send_event(entry: OutboxEntry) -> None:
    subscription = Subscription.objects.filter(pk=entry.payload["subscription"], active=True).first()
    if subscription is None or entry.message is None:
        return
    data = {**results_of([entry.message])[0], "url": public_address() + entry.message.get_absolute_url()}
    event = {"type": CLASSIFIED, "timestamp": entry.queued_at.isoformat(), "data": data}
    try:
        http.post_signed(subscription.url, subscription.secret.reveal(), entry.payload["event_id"], event)
    except http.DeliveryError as error:
        if error.status == 410:  # A receiver's way to unsubscribe.
            Subscription.objects.filter(pk=subscription.pk).update(active=False)
        raise


def send_test_event(subscription: Subscription) -> None:
    event = {"type": "test", "timestamp": timezone.now().isoformat(), "data": {}}
    http.post_signed(subscription.url, subscription.secret.reveal(), f"test_{uuid4().hex}", event)
