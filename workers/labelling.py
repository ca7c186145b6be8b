"""Training jobs."""

from core import jobs
from core.jobs import Summary, Work
from feedback.models import Message
from intents import training
from intents.models import TOPIC, LabelSet
from topics.placement import follow_topics


def train_set(name: str, *, scheduled: bool = False) -> Summary:
    summary = training.train(name, scheduled=scheduled)
    if summary["label_set"] == TOPIC:
        follow_topics(Message.objects.all())
    return summary


def keep_up() -> None:
    for label_set in LabelSet.objects.all():
        if training.is_due(label_set):
            jobs.enqueue_due("train", label_set.name, scheduled=True)


WORK: dict[str, Work] = {"train": train_set}
