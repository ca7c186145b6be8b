"""How far the labelling of a set has come."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from feedback.mirrors import MESSAGES, STATUSES
from feedback.models import Message
from intents.mirrors import ANSWERS, TAGS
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


def label_counts() -> dict[int, list[LabelCount]]:
    """By label set, the most used first."""
    labels, tags = list(Label.objects.all()), TAGS.load()
    size = max((label.pk for label in labels), default=0) + 1
    totals, by_people = (np.bincount(ids, minlength=size).tolist() for ids in (tags.label, tags.label[tags.by_person]))
    found = [LabelCount(label, by_people[label.pk], totals[label.pk] - by_people[label.pk]) for label in labels]
    by_set = defaultdict(list)
    for count in sorted(found, key=lambda count: -(count.by_people + count.by_model)):
        by_set[count.label.label_set_id].append(count)
    return by_set


def progress_of(label_set: LabelSet) -> Progress:
    messages, answers = MESSAGES.load(), ANSWERS.load()
    finished = messages.id[messages.status == STATUSES[Message.Status.DONE]]
    in_use = np.isin(answers.label, [0, *label_set.labels.values_list("pk", flat=True)])
    started = int(np.isin(finished, answers.message[in_use & (answers.label_set == label_set.pk)]).sum())
    waiting = 0
    if label_set.required_annotators > 1:
        answered = Message.objects.filter(pk__in=counting(label_set.annotations.all()).values("message"))
        waiting = answered.filter(needs_answers(label_set), status=Message.Status.DONE).count()
    return Progress(len(finished), started - waiting, waiting)
