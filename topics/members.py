"""Reading and changing which messages a sub-topic holds."""

from collections.abc import Iterable, Mapping

from django.db import transaction

from core import bulk, state
from feedback.cleaning import without_contacts
from feedback.queue import lock_finished
from feedback.vectors import Encoded, active_encoder, load_encoded
from topics.models import Change, Membership, SubTopic, SubTopicQuerySet
from topics.placement import SUBTOPICS, insert_memberships


def load_for_clustering(message_ids: Iterable[int]) -> Encoded:
    """Without addresses and phone numbers, so that none can reach a keyword or a name."""
    messages = load_encoded(message_ids, active_encoder())
    return messages._replace(texts=[without_contacts(text) for text in messages.texts])


def reassign(topic_id: int | None, destinations: Mapping[int, int | None]) -> None:
    """Move messages to sub-topics of one main topic, or to none. One that a person has placed stays."""
    for message_ids in bulk.chunks(sorted(destinations), bulk.BRIEF_CHUNK_SIZE):
        with transaction.atomic():
            held = Membership.objects.filter(subtopic__topic=topic_id, message__in=message_ids)
            free = lock_finished(message_ids) - set(held.filter(by_person=True).values_list("message", flat=True))
            held.filter(message__in=free).delete()
            insert_memberships((pk, subtopic_id) for pk in sorted(free) if (subtopic_id := destinations[pk]))


def mark_typical(subtopic_id: int, message_ids: list[int]) -> None:
    members = Membership.objects.filter(subtopic=subtopic_id)
    members.filter(typical=True).update(typical=False)
    members.filter(message__in=message_ids).update(typical=True)


@transaction.atomic
def retire(subtopics: SubTopicQuerySet) -> None:
    ended = list(subtopics.living().values_list("pk", flat=True))
    Membership.objects.filter(subtopic__in=ended).delete()
    SubTopic.objects.filter(pk__in=ended).update(status=SubTopic.Status.RETIRED)
    Change.objects.bulk_create(Change(subtopic_id=pk, kind=Change.Kind.RETIRED) for pk in ended)
    state.touch(SUBTOPICS)


@transaction.atomic
def absorb(target: SubTopic, merged: SubTopic, *, by: str = "") -> None:
    """End one sub-topic, and hand its messages to another."""
    already_there = Membership.objects.filter(subtopic=target).values("message")
    merged.memberships.filter(message__in=already_there).delete()
    merged.memberships.update(subtopic=target, typical=False)
    merged.merged.update(merged_into=target)
    SubTopic.objects.filter(pk=merged.pk).update(status=SubTopic.Status.MERGED, merged_into=target)
    Change.objects.create(subtopic=merged, kind=Change.Kind.MERGED, other=target, by=by)
    Change.objects.create(subtopic=target, kind=Change.Kind.ABSORBED, other=merged, by=by)
    state.touch(SUBTOPICS)
