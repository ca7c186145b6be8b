"""Store incoming messages, each once."""

import re
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from django.db import connection, transaction

from core import bulk, jobs
from core.wake import wake
from feedback import exclusions
from feedback.channels import fold_channel
from feedback.cleaning import mask_cards
from feedback.erased import are_erased
from feedback.incoming import Incoming
from feedback.models import Import, Message, Source
from feedback.queue import requeue

LIVE_BATCH_SIZE = 20  # A sender with more than this at once is catching up, not waiting for an answer.
UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # PostgreSQL refuses NUL, and half a surrogate pair is not UTF-8.
LATER_FACTS = ("rating", "solved", "resolved_at")


class Outcome(Enum):
    STORED = "stored"
    REPEAT = "repeat"
    EDITED = "edited"
    CONFLICT = "conflict"
    ERASED = "erased"


class Receipt(NamedTuple):
    message_id: int | None  # None for what has been erased.
    outcome: Outcome


def store_messages(source: Source, items: Sequence[Incoming], *, imported_by: Import | None = None) -> list[Receipt]:
    """Store what is new and give a receipt for each item. Other text under a known id is an edit, except in a file."""
    live = imported_by is None and len(items) <= LIVE_BATCH_SIZE
    arrivals = [_as_message(item, source, imported_by, live) for item in items]
    with transaction.atomic(savepoint=False):
        known = _known(source, [message.key for message in arrivals if message.key])
        outcomes = []
        for arrival, is_erased in zip(arrivals, are_erased(arrivals, source.name), strict=True):
            if is_erased:
                outcomes.append((arrival, Outcome.ERASED))
            elif arrival.key in known:
                earlier = known[arrival.key]
                outcomes.append((earlier, _take_repeat(earlier, arrival, may_edit=imported_by is None)))
            else:
                outcomes.append((arrival, Outcome.STORED))
                if arrival.key:
                    known[arrival.key] = arrival
        bulk.create(new := [message for message, outcome in outcomes if outcome is Outcome.STORED])
        edited = {message.pk: message for message, outcome in outcomes if outcome is Outcome.EDITED}
        _apply_rules([message for message in new if message.pk not in edited], edited)
        wake("process_messages")
    return [Receipt(message.pk, outcome) for message, outcome in outcomes]


def key_of(item: Incoming) -> str | None:
    return f"id:{storable(item.external_id)}" if item.external_id else item.row_key


def storable(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", text)


def as_stored(text: str) -> str:
    """The original, but for card numbers."""
    return mask_cards(storable(text))


def _as_message(item: Incoming, source: Source, imported_by: Import | None, live: bool) -> Message:
    return Message(
        source_id=source.pk,
        imported_by=imported_by,
        external_id=storable(item.external_id or ""),
        key=key_of(item),
        subject=as_stored(item.subject),
        text=as_stored(item.text),
        created_at=item.created_at,
        channel=fold_channel(storable(item.channel)),
        customer=storable(item.customer),
        rating=item.rating,
        solved=item.solved,
        resolved_at=item.resolved_at,
        fields={storable(name): as_stored(value) for name, value in item.fields.items()},
        live=live,
    )


def _apply_rules(new: list[Message], edited: dict[int, Message]) -> None:
    rules = exclusions.Rules()
    if rules:
        exclusions.mark(rules.matches(new))
        if edited and exclusions.replace_matches(list(edited), rules.matches(edited.values())):
            jobs.enqueue("exclude")  # What was made of their earlier words has to go.


def _known(source: Source, keys: list[str]) -> dict[str | None, Message]:
    if not keys:
        return {}
    # Deliveries of one event can arrive together; with the source locked, the later one finds the earlier one's row.
    if connection.features.has_select_for_update:
        bulk.select("SELECT id FROM feedback_source WHERE id = %s FOR NO KEY UPDATE", source.pk)
    if not (found := ids_with_keys(source, keys)):
        return {}
    return {message.key: message for message in Message.objects.filter(pk__in=found).defer("cleaned")}


def ids_with_keys(source: Source, keys: list[str]) -> list[int]:
    # Without the "+ 0", PostgreSQL takes a new source for an empty one, and reads all its rows for each look-up.
    statement = "SELECT id FROM feedback_message WHERE key IN (%s) AND source_id + 0 = %s"
    return [pk for (pk,) in bulk.select(statement, keys, source.pk)] if keys else []


def _take_repeat(message: Message, repeat: Message, *, may_edit: bool) -> Outcome:
    # A follow-up that brings only a rating, say, takes nothing away.
    repeat.subject = repeat.subject if repeat.subject.strip() else message.subject
    repeat.text = repeat.text if repeat.text.strip() else message.text
    edited = _words(message) != _words(repeat)
    if edited and not may_edit:
        return Outcome.CONFLICT

    news = {name: getattr(repeat, name) for name in LATER_FACTS if getattr(repeat, name) is not None}
    news["fields"] = message.fields | repeat.fields
    if not may_edit and message.imported_by_id is None:  # A webhook or CRM is more up to date than an export.
        news = {name: value for name, value in news.items() if getattr(message, name) is None}
        news["fields"] = repeat.fields | message.fields
    news["created_at"] = message.created_at or repeat.created_at
    if edited:
        news.update(subject=repeat.subject, text=repeat.text, live=repeat.live)
    changes = {name: value for name, value in news.items() if value != getattr(message, name)}
    for name, value in changes.items():
        setattr(message, name, value)
    if changes and message.pk:  # Without a pk it came earlier in this batch, and is yet to be inserted.
        message.save(update_fields=changes)
        if edited:
            requeue(Message.objects.filter(pk=message.pk))
    return Outcome.EDITED if edited else Outcome.REPEAT


def _words(message: Message) -> tuple[list[str], list[str]]:
    # A spreadsheet changes line ends and outer spaces without anyone editing the text.
    return message.subject.split(), message.text.split()
