"""Jobs on label sets: training, ordering the annotation queue, and following changes to labels."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from core import jobs, state
from core.jobs import Summary, Work
from crm.models import Subscription
from feedback.models import Message
from intents import training
from intents.comparing import compare
from intents.labels import find_label_set
from intents.models import TOPIC, Annotation, Label, LabelSet, TrainedModel
from intents.ordering import order_queue
from intents.predictions import retag_set
from intents.retraining import is_due
from topics.members import retire
from topics.models import SubTopic
from topics.placement import SUBTOPICS, follow_topics

RECENTLY = timedelta(hours=1)  # Many regular checks long, since a long job delays them.


def train_set(name: str, **options: Any) -> Summary:
    summary = training.train(name, **options)
    label_set = find_label_set(name)
    _update_subtopics(label_set)
    if label_set.queue_items.exists():
        jobs.enqueue("order_queue", label_set.name)
    return summary


def retag(name: str) -> Summary:
    label_set = find_label_set(name)
    _follow_merges(label_set)
    retag_set(label_set)
    _update_subtopics(label_set)
    return {"label_set": label_set.name}


def reorder(name: str) -> Summary:
    """A new model, once enough answers are new, then orders the queue again."""
    label_set = find_label_set(name)
    _train_if_due(label_set)
    return order_queue(label_set)


def repair_models() -> None:
    """For a command, which has no worker to leave it to: train again what turned out to be unreadable."""
    unreadable = TrainedModel.objects.filter(active=True, file=TrainedModel.File.UNREADABLE)
    for label_set in filter(is_due, LabelSet.objects.filter(versions__in=unreadable)):
        jobs.run_now("train", train_set, label_set.name, scheduled=True)


def keep_up() -> None:
    for label_set in LabelSet.objects.all():
        _train_if_due(label_set)
    answers = Annotation.objects.filter(label_set__name=TOPIC, created_at__gt=timezone.now() - RECENTLY)
    follow_topics(Message.objects.filter(pk__in=answers.exclude(origin=Annotation.Origin.IMPORT).values("message")))


def _train_if_due(label_set: LabelSet) -> None:
    if is_due(label_set):
        jobs.enqueue_due("train", label_set.name, scheduled=True)


@transaction.atomic
def _follow_merges(label_set: LabelSet) -> None:
    """A merged label's sub-topics and subscriptions go along with it."""
    merged = Label.with_retired.filter(label_set=label_set).exclude(merged_into=None)
    for label_id, target_id in merged.values_list("pk", "merged_into"):
        if SubTopic.objects.filter(topic=label_id).update(topic=target_id):
            state.touch(SUBTOPICS)
        for subscription in Subscription.objects.filter(labels=label_id):
            subscription.labels.add(target_id)
        Subscription.labels.through.objects.filter(label=label_id).delete()


def _update_subtopics(label_set: LabelSet) -> None:
    """Those of a retired topic end, and keep their history."""
    if label_set.name != TOPIC:
        return
    _follow_merges(label_set)  # A training can come first, and must not take a merged topic for a retired one.
    if (ended := SubTopic.objects.living().filter(topic__retired=True)).exists():
        retire(ended)
    follow_topics(Message.objects.all())


WORK: dict[str, Work] = {"train": train_set, "compare": compare, "retag": retag, "order_queue": reorder}
