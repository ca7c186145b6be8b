"""How far the labelling of a set has come."""

from typing import NamedTuple

import numpy as np

from feedback.mirrors import MESSAGES, STATUSES
from feedback.models import Message
from intents.mirrors import TAGS
from intents.models import Label, LabelSet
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
    labels, tags = list(label_set.labels.all()), TAGS.load()
    size = max((label.pk for label in labels), default=0) + 1
    totals, by_people = (np.bincount(ids, minlength=size).tolist() for ids in (tags.label, tags.label[tags.by_person]))
    found = [LabelCount(label, by_people[label.pk], totals[label.pk] - by_people[label.pk]) for label in labels]
    return sorted(found, key=lambda count: -(count.by_people + count.by_model))


def progress_of(label_set: LabelSet) -> Progress:
    finished = Message.objects.filter(status=Message.Status.DONE)
    started = finished.filter(pk__in=counting(label_set.annotations.all()).values("message"))
    waiting = started.filter(needs_answers(label_set)).count() if label_set.required_annotators > 1 else 0
    done = int(np.count_nonzero(MESSAGES.load().status == STATUSES[Message.Status.DONE]))
    return Progress(done, started.count() - waiting, waiting)
