"""Bring one ticket into VoC as it is now, whatever prompted the look."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from assist.intake import record_feedback
from core.models import OutboxEntry
from crm import teaching
from crm.models import Connection, Ticket, listed
from crm.queueing import queue_writes
from crm.tickets import RemoteTicket
from crm.vendor import Vendor
from feedback.cleaning import NO_CONTENT, clean
from feedback.incoming import MAX_NAME_LENGTH, MAX_TEXT_BYTES, Incoming
from feedback.intake import as_stored
from feedback.models import Message
from intents.models import TOPIC, LabelSet
from topics.placement import follow_topics

MIN_OPENING_WORDS = 4  # "I need help" is only the start of what a customer has to say.
MAX_OPENING_POSTS = 3
MAX_VALUE_LENGTH = 1000


def read_ticket(vendor: Vendor, entry: OutboxEntry) -> None:
    ticket_id = vendor.ticket_id(entry.payload["ticket"])
    # One look answers all the events that were waiting for it.
    seen_since = vendor.connection.tickets.filter(external_id=ticket_id or "", read_at__gt=entry.queued_at)
    if ticket_id and not seen_since.exists():
        refresh(vendor, ticket_id)


def refresh(vendor: Vendor, ticket_id: str) -> RemoteTicket | None:
    """Read and store the ticket. None means that it is deleted or left out, and that its message is erased."""
    connection = vendor.connection
    read_at = timezone.now()
    remote = vendor.read(ticket_id)
    if remote and not vendor.is_in(remote, listed(connection.left_out)):
        if remote.customer_posts:
            _store(connection, remote, read_at)
        else:
            connection.tickets.filter(external_id=ticket_id).update(read_at=read_at)
        return remote
    if ticket := connection.tickets.filter(external_id=ticket_id).first():
        vendor.check()  # A wrong address finds no ticket either, and must erase nothing.
        with transaction.atomic():
            Message.objects.filter(ticket=ticket).delete()
            ticket.delete()
    return None


def opening_words(subject: str, posts: list[str]) -> str:
    """The first post that says something, with the next ones while it says too little to go by."""
    taken: list[str] = []
    for post in posts:
        if clean("", post, multilingual=True).skip_reason != NO_CONTENT:
            taken.append(post)
            if len(clean(subject, "\n".join(taken)).text.split()) >= MIN_OPENING_WORDS:
                break
            if len(taken) == MAX_OPENING_POSTS:
                break
    return "\n".join(taken or posts[:1])


def _store(connection: Connection, remote: RemoteTicket, read_at: datetime) -> None:
    incoming = _as_incoming(connection, remote)
    topics = LabelSet.objects.get(name=TOPIC)
    with transaction.atomic():
        Connection.objects.select_for_update(no_key=True).values("pk").get(pk=connection.pk)
        ticket = connection.tickets.select_for_update(no_key=True).filter(external_id=remote.id).first()
        if ticket and read_at < max(ticket.read_at, ticket.value_written_at or ticket.read_at):
            return  # History and live tickets are read side by side, and the other has seen a later state.
        ticket = ticket or Ticket(connection=connection, external_id=remote.id)
        ticket.stamp, ticket.read_at = remote.stamp, read_at
        incoming, relabelled = teaching.only_news(ticket, incoming, topics)
        if ticket.message_id or not ticket.pk:
            ticket.message_id = record_feedback(connection.source, [incoming], label_set=topics)[0].message_id
        if ticket.message_id is None:  # It has been erased, or is past the retention period.
            ticket.save()
            return
        message = Message.objects.filter(pk=ticket.message_id)
        if connection.is_history(remote.created_at):
            message.filter(live=True).update(live=False)  # Nobody is waiting for history.
        if not remote.solved:
            message.exclude(resolved_at=None).update(resolved_at=None)
        corrected = teaching.watch_topic_field(ticket, remote, topics)
        ticket.save()
        if corrected:
            queue_writes(Ticket.objects.filter(pk=ticket.pk))
    if corrected or relabelled:
        follow_topics(message)


def _as_incoming(connection: Connection, remote: RemoteTicket) -> Incoming:
    fields = {name: remote.fields.get(name, "") for name in listed(connection.extra_fields)}
    fields.update(status=remote.status, organisation=remote.organisation)
    return Incoming(
        external_id=remote.id,
        subject=remote.subject,
        text=opening_words(remote.subject, remote.customer_posts)[: MAX_TEXT_BYTES // 4],
        created_at=remote.created_at,
        channel=remote.channel[:MAX_NAME_LENGTH],
        customer=remote.customer[:MAX_NAME_LENGTH],
        rating=remote.rating,
        solved=remote.solved,
        resolved_at=remote.resolved_at if remote.solved else None,
        fields={name: as_stored(value)[:MAX_VALUE_LENGTH] for name, value in fields.items() if value},
        labels=teaching.topics_of(connection, remote),
        rater=teaching.rater(connection),
        article_ids=teaching.linked_articles(remote.agent_replies),
    )
