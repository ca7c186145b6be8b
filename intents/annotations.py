"""Record people's labels."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from core.errors import Refusal
from feedback.intake import storable
from intents.labels import ensure_labels, lock, make_own
from intents.models import Annotation, LabelSet
from intents.tags import retag


class Answer(NamedTuple):
    message_id: int
    rater: str
    labels: tuple[str, ...]


def add_labels(label_set: LabelSet, answers: Sequence[Answer], *, from_sample: bool = False) -> None:
    """Add imported labels to those already known. Where a set allows one label, a rater's latest stands."""
    if not answers:
        return
    with transaction.atomic():
        names = (name for answer in answers for name in answer.labels)
        labels = ensure_labels(label_set, names, from_sample=from_sample)
        given: dict[tuple[int, str], list[int]] = defaultdict(list)
        for answer in answers:
            label_ids = given[answer.message_id, storable(answer.rater)]
            if not label_set.multi_label:
                label_ids.clear()
            label_ids += [labels[name].pk for name in answer.labels]

        message_ids = {answer.message_id for answer in answers}
        earlier = votes_in(label_set).filter(message__in=message_ids).values_list("pk", "message", "rater", "label")
        replaced = [
            pk
            for pk, message, rater, label in earlier
            if (message, rater) in given
            and label not in given[message, rater]
            and (label is None or not label_set.multi_label)
        ]
        Annotation.objects.filter(pk__in=replaced).delete()
        Annotation.objects.bulk_create(
            (
                Annotation(message_id=message, label_set=label_set, label_id=label, rater=rater, origin="import")
                for (message, rater), label_ids in given.items()
                for label in label_ids
            ),
            ignore_conflicts=True,
        )
        retag(message_ids)


def give_answer(
    message_id: int, label_set: LabelSet, label_ids: Sequence[int], *, rater: str, origin: Annotation.Origin
) -> None:
    """Replace one person's vote or correction for one message. A correction leaves their vote on record."""
    with transaction.atomic():
        _check(label_set, label_ids)
        is_correction = origin == Annotation.Origin.CORRECTION
        earlier = label_set.annotations.filter(origin=origin) if is_correction else votes_in(label_set)
        earlier.filter(message=message_id, rater=rater).delete()
        for label_id in label_ids or (None,):
            label_set.annotations.create(message_id=message_id, label_id=label_id, rater=rater, origin=origin)
        if label_set.annotations.filter(message=message_id, message__source__is_sample=False).exists():
            make_own(label_ids)
        retag([message_id])


def votes_in(label_set: LabelSet) -> QuerySet[Annotation]:
    """What people said on their own, as against corrections of what they could see."""
    return label_set.annotations.exclude(origin=Annotation.Origin.CORRECTION)


def _check(label_set: LabelSet, label_ids: Sequence[int]) -> None:
    lock(label_set)
    if label_set.labels.filter(pk__in=label_ids).count() != len(label_ids):
        raise Refusal("The labels have changed meanwhile; reload the page and choose again.")
    if len(label_ids) != 1 and not label_set.multi_label:
        raise Refusal("Choose one label.")
