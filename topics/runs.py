"""A PSHTI run: cluster each main topic's messages, name the clusters, and carry the sub-topics' identity over."""

from collections import Counter
from functools import partial
from typing import Literal

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from core import bulk, progress, state
from core.jobs import Summary
from crawler.library import LIBRARY, load_library
from feedback.cleaning import without_contacts
from feedback.models import Message
from feedback.queue import lock_finished
from feedback.vectors import Encoded, active_encoder, encode, load_encoded, pack
from intents.models import TOPIC, Label, TrainedModel
from learn.arrays import Indices, Matrix
from learn.pshti import MIN_MESSAGES, UNASSIGNED
from learn.pshti.clustering import find_clusters
from learn.pshti.identity import match_clusters
from learn.pshti.mapping import issue_of_cluster
from learn.pshti.naming import Description, describe
from topics.models import Membership, SubTopic
from topics.placement import SUBTOPICS, follow_topics, insert_memberships

Preset = Literal["default", "paper"]

LAST_RUN = "last_clustering"
GROWTH_BETWEEN_RUNS = 1.5  # An install that is filling up should not wait for the night.


def cluster(preset: Preset = "default") -> Summary:
    """Re-cluster every main topic, or all feedback as one group while there are no topics."""
    finished = Message.objects.filter(status=Message.Status.DONE)
    topics = _main_topics()
    advance = progress.begin("Clustering topics", len(topics))
    last_id = finished.order_by("-pk").values_list("pk", flat=True).first() or 0
    too_small = []
    for topic in topics:
        members = finished.filter(tags__label=topic) if topic else finished
        messages = load_encoded(members.values_list("pk", flat=True), active_encoder())
        if len(messages.ids) < MIN_MESSAGES:
            too_small.append(topic.name if topic else "all feedback")
            _retire(_active().filter(topic=topic))
        else:
            _cluster_topic(topic, messages, preset)
        advance(1)
    _retire(_active().filter(topic=None) if topics != [None] else _active().exclude(topic=None))

    follow_topics(finished.filter(pk__gt=last_id))
    state.put(LAST_RUN, {"messages": finished.count(), "topics": _ids(topics)})
    return {
        "topics": len(topics) - len(too_small),
        "subtopics": _active().count(),
        "messages": finished.count(),
        "unassigned": finished.filter(memberships=None).count(),
        "too_small": too_small,
    }


def is_due() -> bool:
    last_run = state.get(LAST_RUN) or {"messages": 0, "topics": []}
    count = Message.objects.filter(status=Message.Status.DONE).count()
    has_changed = count >= GROWTH_BETWEEN_RUNS * last_run["messages"] or _ids(_main_topics()) != last_run["topics"]
    return count >= MIN_MESSAGES and has_changed


def _main_topics() -> list[Label | None]:
    """Topics count once there is a model or a person's label to put messages under them."""
    topics = Label.objects.filter(label_set__name=TOPIC)
    has_model = TrainedModel.objects.filter(label_set__name=TOPIC, active=True).exists()
    return [*topics] if has_model or topics.filter(tags__isnull=False).exists() else [None]


def _ids(topics: list[Label | None]) -> list[int]:
    return sorted(topic.pk for topic in topics if topic)


def _active() -> QuerySet[SubTopic]:
    return SubTopic.objects.filter(status=SubTopic.Status.ACTIVE)


def _cluster_topic(topic: Label | None, messages: Encoded, preset: Preset) -> None:
    earlier = dict(
        Membership.objects.filter(subtopic__in=_active().filter(topic=topic)).values_list("message", "subtopic")
    )
    previous = np.array([earlier.get(pk, UNASSIGNED) for pk in messages.ids], dtype=np.intp)
    texts = [without_contacts(text) for text in messages.texts]
    clusters = find_clusters(texts, messages.vectors, preset=preset, previous=previous)
    descriptions = describe(texts, messages.vectors, clusters, partial(encode, encoder=active_encoder()))
    articles = _matching_articles(messages.vectors, clusters, descriptions)
    lineage = match_clusters(previous, clusters)

    with transaction.atomic():
        subtopics = []
        for number, description in enumerate(descriptions):
            subtopic = SubTopic.objects.filter(pk=lineage.continues.get(number, 0)).first() or SubTopic(topic=topic)
            subtopic.article_id, title = articles.get(number, (None, ""))
            if not subtopic.renamed:
                subtopic.name = (
                    title or (" / ".join(description.keywords) if preset == "paper" else "") or description.phrase
                )
            subtopic.keywords = description.keywords
            subtopic.encoder = active_encoder()
            subtopic.centre, subtopic.floor = pack(description.centre), description.floor
            subtopic.save()
            subtopics.append(subtopic.pk)
        for earlier_id, number in lineage.merged_into.items():
            _active().filter(pk=earlier_id).update(status=SubTopic.Status.MERGED, merged_into=subtopics[number])
            Membership.objects.filter(subtopic=earlier_id).delete()
        _retire(_active().filter(topic=topic).exclude(pk__in=subtopics))
    _replace_members(messages.ids, clusters, subtopics, descriptions)


def _matching_articles(
    vectors: Matrix, clusters: Indices, descriptions: list[Description]
) -> dict[int, tuple[int, str]]:
    """The id and title of the article that names each cluster. Of two that match one article, the larger gets it."""
    library = load_library(active_encoder(), state.get(LIBRARY))
    keyword_vectors = encode([" ".join(description.keywords) for description in descriptions], active_encoder())
    cluster_of: dict[int, int] = {}
    for number, _ in Counter(clusters[clusters != UNASSIGNED].tolist()).most_common():
        document = issue_of_cluster(vectors[clusters == number], keyword_vectors[number], library.index.title_vectors)
        if document is not None:
            cluster_of.setdefault(document, number)
    return {number: (library.article_ids[row], library.titles[row]) for row, number in cluster_of.items()}


def _replace_members(ids: list[int], clusters: Indices, subtopics: list[int], descriptions: list[Description]) -> None:
    members = Membership.objects.filter(subtopic__in=subtopics)
    held = {
        (message, subtopic): pk
        for pk, message, subtopic in members.filter(message__lte=ids[-1]).values_list("pk", "message", "subtopic")
    }
    wanted = {
        (pk, subtopics[number]) for pk, number in zip(ids, clusters.tolist(), strict=True) if number != UNASSIGNED
    }
    for chunk in bulk.chunks(pk for pair, pk in held.items() if pair not in wanted):
        Membership.objects.filter(pk__in=chunk).delete()
    for pairs in bulk.chunks(sorted(wanted - held.keys())):
        with transaction.atomic():
            finished = lock_finished([message for message, _ in pairs])
            members.filter(message__in=finished).delete()
            insert_memberships(pair for pair in pairs if pair[0] in finished)
    members.filter(typical=True).update(typical=False)
    members.filter(message__in=[ids[row] for description in descriptions for row in description.typical]).update(
        typical=True
    )


def _retire(subtopics: QuerySet[SubTopic]) -> None:
    with transaction.atomic():
        Membership.objects.filter(subtopic__in=subtopics).delete()
        subtopics.update(status=SubTopic.Status.RETIRED)
        state.touch(SUBTOPICS)
