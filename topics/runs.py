"""A PSHTI run: cluster each main topic's messages, and carry the sub-topics' identity over."""

from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Max, Q, QuerySet

from core import progress, state
from core.jobs import Summary
from feedback.models import Message
from feedback.vectors import Encoded
from intents.models import TOPIC, Label, TrainedModel
from learn.arrays import Indices
from learn.pshti import MIN_MESSAGES, UNASSIGNED
from learn.pshti.clustering import Preset, find_clusters
from learn.pshti.groups import renumber
from learn.pshti.identity import Lineage, match_clusters
from topics.describing import Portrait, portray
from topics.members import absorb, load_for_clustering, mark_typical, reassign, retire
from topics.models import Change, Membership, SubTopic, SubTopicQuerySet
from topics.placement import follow_topics

LAST_RUN = "last_clustering"
GROWTH_BETWEEN_RUNS = 1.5  # An install that is filling up should not wait for the night.


def last_run() -> dict[str, Any]:
    return state.get(LAST_RUN) or {"messages": 0, "last_id": 0, "topics": [], "preset": "default"}


def cluster(preset: Preset | None = None) -> Summary:
    """Re-cluster every main topic, or all feedback as one group while there are none. By default, as last time."""
    preset = preset or last_run()["preset"]
    afresh = preset != last_run()["preset"]
    finished = Message.objects.filter(status=Message.Status.DONE)
    last_id = finished.aggregate(last=Max("pk", default=0))["last"]
    topics = _main_topics()
    advance = progress.begin("Clustering topics", len(topics))
    too_small = []
    for topic in topics:
        members = finished.filter(tags__label=topic) if topic else finished
        messages = load_for_clustering(members.values_list("pk", flat=True))
        if len(messages.ids) >= MIN_MESSAGES:
            _cluster_topic(topic, messages, preset, last_id, afresh=afresh)
        else:
            too_small.append(topic.name if topic else "all feedback")
            retire(SubTopic.objects.filter(topic=topic))
        advance(1)
    retire(SubTopic.objects.exclude(topic=None) if topics == [None] else SubTopic.objects.exclude(topic__in=topics))

    follow_topics(finished.filter(pk__gt=last_id))
    count = finished.count()
    state.put(LAST_RUN, {"messages": count, "last_id": last_id, "topics": _ids(topics), "preset": preset})
    return {
        "topics": len(topics) - len(too_small),
        "subtopics": SubTopic.objects.filter(status=SubTopic.Status.ACTIVE).count(),
        "messages": count,
        "unassigned": finished.filter(memberships=None).count(),
        "too_small": too_small,
    }


def is_due() -> bool:
    count = Message.objects.filter(status=Message.Status.DONE).count()
    has_grown = count >= GROWTH_BETWEEN_RUNS * last_run()["messages"]
    return count >= MIN_MESSAGES and (has_grown or _ids(_main_topics()) != last_run()["topics"])


def _main_topics() -> list[Label | None]:
    """Topics count once there is a model or a person's label to put messages under them."""
    topics = Label.objects.filter(label_set__name=TOPIC)
    has_model = TrainedModel.objects.filter(label_set__name=TOPIC, active=True).exists()
    return [*topics] if has_model or topics.filter(tags__isnull=False).exists() else [None]


def _ids(topics: list[Label | None]) -> list[int]:
    return sorted(topic.pk for topic in topics if topic)


def _cluster_topic(topic: Label | None, messages: Encoded, preset: Preset, last_id: int, *, afresh: bool) -> None:
    living = SubTopic.objects.living().filter(topic=topic)
    held = Membership.objects.filter(subtopic__in=living)
    earlier = dict(held.values_list("message", "subtopic"))
    previous = np.array([earlier.get(pk, UNASSIGNED) for pk in messages.ids], dtype=np.intp)
    clusters = find_clusters(messages.texts, messages.vectors, preset=preset, previous=None if afresh else previous)
    clusters = _with_edits(clusters, previous, messages.ids, living, held)

    portraits = portray(messages, clusters, by_top_words=preset == "paper")
    subtopic_ids = _record(topic, portraits, match_clusters(previous, clusters))
    # Those that have left the topic go, and those that arrived during the run stay where they were placed.
    destinations: dict[int, int | None] = {pk: None for pk in earlier if pk <= last_id}
    for pk, number in zip(messages.ids, clusters.tolist(), strict=True):
        destinations[pk] = None if number == UNASSIGNED else subtopic_ids[number]
    reassign(topic.pk if topic else None, {pk: new for pk, new in destinations.items() if new != earlier.get(pk)})
    for subtopic_id, portrait in zip(subtopic_ids, portraits, strict=True):
        mark_typical(subtopic_id, portrait.typical_ids)


def _with_edits(
    clusters: Indices, previous: Indices, ids: list[int], living: SubTopicQuerySet, held: QuerySet[Membership]
) -> Indices:
    """No run ends a sub-topic that people have worked on, splits one they merged or ignored, or undoes their moves."""
    number_of = {pk: number for number, pk in match_clusters(previous, clusters).continues.items()}
    moved = np.isin(ids, list(held.filter(by_person=True).values_list("message", flat=True)))
    whole = set(living.filter(Q(sealed=True) | Q(status=SubTopic.Status.IGNORED)).values_list("pk", flat=True))
    edited = whole | set(living.filter(renamed=True).values_list("pk", flat=True)) | set(previous[moved].tolist())
    clusters = clusters.copy()
    for place, pk in enumerate(sorted(edited)):
        members = previous == pk
        kept = members if pk in whole or pk not in number_of else members & moved
        clusters[kept] = number_of.get(pk, len(clusters) + place)
    return renumber(clusters)


@transaction.atomic
def _record(topic: Label | None, portraits: list[Portrait], lineage: Lineage) -> list[int]:
    """Return the id of each cluster's sub-topic."""
    # Read again, since someone may have renamed or merged one while the run was thinking.
    known = SubTopic.objects.filter(topic=topic).select_for_update(no_key=True).in_bulk()
    subtopics = []
    for number, portrait in enumerate(portraits):
        subtopic = known.get(lineage.continues.get(number, 0)) or SubTopic(topic=topic)
        is_new = subtopic.pk is None
        portrait.save_as(subtopic)
        if is_new:
            parent = known.get(lineage.split_from.get(number, 0))
            subtopic.changes.create(kind=Change.Kind.SPLIT if parent else Change.Kind.FOUND, other=parent)
        subtopics.append(subtopic.merged_into or subtopic)
    for pk, number in lineage.merged_into.items():
        if pk in known and not known[pk].merged_into_id and subtopics[number].pk != pk:
            absorb(subtopics[number], known[pk])
    ids = [subtopic.pk for subtopic in subtopics]
    retire(SubTopic.objects.filter(topic=topic).exclude(pk__in=ids))
    return ids
