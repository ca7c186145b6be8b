"""How far the labelling of a set has come."""

from typing import NamedTuple

from django.db.models import Count, Q

from feedback.models import Message
from intents.models import Label, LabelSet, Tag
from intents.queue import needs_answers
from intents.verdicts import counting


class LabelCount(NamedTuple):
    label: Label
    by_people: int
    by_model: int


class Progress(NamedTuple):
    messages: int
    answered: int
    waiting: int  # These have some of their answers.


def label_counts(label_set: LabelSet) -> list[LabelCount]:
    """The most used first."""
    labels = list(label_set.labels.all())
    tags = Tag.objects.filter(label__in=labels).values_list("label")
    rows = tags.annotate(all=Count("pk"), by_people=Count("pk", filter=Q(by_person=True)))
    counts = {label: (by_people, total - by_people) for label, total, by_people in rows}
    found = [LabelCount(label, *counts.get(label.pk, (0, 0))) for label in labels]
    return sorted(found, key=lambda count: -(count.by_people + count.by_model))


def progress_of(label_set: LabelSet) -> Progress:
    finished = Message.objects.filter(status=Message.Status.DONE)
    started = finished.filter(pk__in=counting(label_set.annotations.all()).values("message"))
    waiting = started.filter(needs_answers(label_set)).count() if label_set.required_annotators > 1 else 0
    return Progress(finished.count(), started.count() - waiting, waiting)
