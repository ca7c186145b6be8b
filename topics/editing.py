"""What people can do to sub-topics. Later runs respect all of it."""

from collections.abc import Mapping

from django.db import transaction

from core import jobs, state
from core.errors import Refusal
from feedback.incoming import MAX_NAME_LENGTH
from feedback.models import Message
from intents.labels import ensure_labels, find_label_set
from intents.models import TOPIC
from topics.members import absorb
from topics.models import Change, SubTopic, SubTopicQuerySet
from topics.placement import SUBTOPICS


@transaction.atomic
def rename(subtopic: SubTopic, name: str, *, by: str) -> None:
    SubTopic.objects.filter(pk=subtopic.pk).update(name=name, renamed=True)
    subtopic.changes.create(kind=Change.Kind.RENAMED, by=by)


def merge_targets(subtopic: SubTopic) -> SubTopicQuerySet:
    return SubTopic.objects.filter(topic=subtopic.topic_id, status=SubTopic.Status.ACTIVE).exclude(pk=subtopic.pk)


@transaction.atomic
def merge(subtopic: SubTopic, target: SubTopic, *, by: str) -> None:
    absorb(target, subtopic, by=by)
    SubTopic.objects.filter(pk__in=[subtopic.pk, target.pk]).update(sealed=True)


@transaction.atomic
def set_ignored(subtopic: SubTopic, ignored: bool, *, by: str) -> None:
    status = SubTopic.Status.IGNORED if ignored else SubTopic.Status.ACTIVE
    if SubTopic.objects.living().filter(pk=subtopic.pk).exclude(status=status).update(status=status):
        subtopic.changes.create(kind=Change.Kind.IGNORED if ignored else Change.Kind.RESTORED, by=by)
        state.touch(SUBTOPICS)


def move_targets(message: Message) -> SubTopicQuerySet:
    """A message stays within its main topics; to take it further, correct those first."""
    active = SubTopic.objects.filter(status=SubTopic.Status.ACTIVE)
    return active.filter(topic__in=message.tags.values("label")) | active.filter(topic=None)


@transaction.atomic
def move(message: Message, target: SubTopic) -> None:
    message.memberships.filter(subtopic__topic=target.topic_id).delete()
    message.memberships.create(subtopic=target, by_person=True)


def offered_topics() -> SubTopicQuerySet:
    """While no topics are defined, the clusters of all feedback are a first list of them."""
    offered = SubTopic.objects.filter(topic=None, status=SubTopic.Status.ACTIVE)
    return offered.none() if find_label_set(TOPIC).labels.exists() else offered


@transaction.atomic
def adopt(names: Mapping[SubTopic, str]) -> None:
    """Clusters given one name become one topic. The model starts from names and keywords: nobody has labelled yet."""
    names = {subtopic: name[:MAX_NAME_LENGTH] for subtopic, name in names.items()}
    labels = ensure_labels(find_label_set(TOPIC), names.values())
    if len(set(labels.values())) < 2:
        raise Refusal("Choose at least two topics.")
    for subtopic, name in names.items():
        label = labels[name]
        label.description = ", ".join(filter(None, [label.description, *subtopic.keywords]))
        label.save(update_fields=["description"])
    jobs.enqueue("adopt_topics")
