"""Place messages in the sub-topics that exist, between clustering runs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from core import bulk, state
from feedback.models import Message
from feedback.queue import lock_finished
from feedback.vectors import active_encoder, encoded_pages, unpack
from intents.models import TOPIC
from intents.tags import tagged_labels
from learn.arrays import Matrix, Vector
from learn.pshti import UNASSIGNED
from learn.pshti.assignment import nearest_cluster
from topics.models import Membership, SubTopic

SUBTOPICS = "subtopics"  # The revision that changes with any sub-topic's centre or status.


class Group(NamedTuple):
    subtopic_ids: list[int]
    centres: Matrix
    floors: Vector


Catalogue = dict[int | None, Group]  # By main topic. None holds the sub-topics found while there were no topics.


@lru_cache(maxsize=1)
def load_catalogue(encoder: str, revision: str | None) -> Catalogue:
    # What a person merged keeps its own centre, and sends the messages that come near it on to its successor.
    forwarding = SubTopic.objects.filter(sealed=True, merged_into__in=SubTopic.objects.living())
    by_topic = defaultdict(list)
    for subtopic in (SubTopic.objects.living() | forwarding).filter(encoder=encoder).order_by("pk"):
        by_topic[subtopic.topic_id].append(subtopic)
    return {
        topic_id: Group(
            [subtopic.merged_into_id or subtopic.pk for subtopic in subtopics],
            unpack((subtopic.centre for subtopic in subtopics), len(subtopics)),
            np.array([subtopic.floor for subtopic in subtopics], dtype=np.float32),
        )
        for topic_id, subtopics in by_topic.items()
    }


def place(catalogue: Catalogue, vectors: Matrix, topics: Sequence[Sequence[int]]) -> list[list[int]]:
    """For each message, the sub-topic it fits in each of its main topics."""
    rows_by_topic = defaultdict(list)
    for row, own_topics in enumerate(topics):
        for topic_id in _groups_for(own_topics, catalogue):
            rows_by_topic[topic_id].append(row)

    placed: list[list[int]] = [[] for _ in topics]
    for topic_id, rows in rows_by_topic.items():
        group = catalogue[topic_id]
        nearest, _ = nearest_cluster(vectors[rows], group.centres, group.floors)
        for row, number in zip(rows, nearest.tolist(), strict=True):
            if number != UNASSIGNED:
                placed[row].append(group.subtopic_ids[number])
    return placed


def _groups_for(topics: Sequence[int], catalogue: Catalogue) -> list[int | None]:
    known: list[int | None] = [topic_id for topic_id in topics if topic_id in catalogue]
    return known or ([None] if None in catalogue else [])


def insert_memberships(pairs: Iterable[tuple[int, int]]) -> None:
    bulk.insert(Membership, ["message_id", "subtopic_id"], pairs)


def follow_topics(messages: QuerySet[Message]) -> None:
    """Take messages out of sub-topics that have ended or whose main topic they have left, and place them anew."""
    catalogue = load_catalogue(active_encoder(), state.get(SUBTOPICS))
    topic_of = {pk: topic_id for topic_id, group in catalogue.items() for pk in group.subtopic_ids}
    if not catalogue:
        return
    for page in encoded_pages(messages, active_encoder()):
        tagged = tagged_labels(page.ids, TOPIC)
        placed = place(catalogue, page.vectors, [tagged[pk] for pk in page.ids])
        with transaction.atomic():
            finished = lock_finished(page.ids)
            settled, left = set(), []
            held = Membership.objects.filter(message__in=finished).values_list("pk", "message", "subtopic")
            for pk, message_id, subtopic_id in held:
                if subtopic_id in topic_of and topic_of[subtopic_id] in _groups_for(tagged[message_id], catalogue):
                    settled.add((message_id, topic_of[subtopic_id]))
                else:
                    left.append(pk)
            Membership.objects.filter(pk__in=left).delete()
            insert_memberships(
                (message_id, subtopic_id)
                for message_id, subtopic_ids in zip(page.ids, placed, strict=True)
                for subtopic_id in subtopic_ids
                if message_id in finished and (message_id, topic_of[subtopic_id]) not in settled
            )
