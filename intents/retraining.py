"""When a set is trained again by itself. The check runs every few minutes, so it counts rows and reads none."""

from typing import TypedDict

from django.db.models import Count, Max, Q

from core import jobs
from feedback.vectors import active_encoder
from intents.material import MAX_UNLABELLED, Syllabus, syllabus_of
from intents.models import LabelSet, TrainedModel

MIN_NEW_LABELS = 10
MIN_NEW_SHARE = 0.05
MIN_NEW_MESSAGES = 100  # And twice as many as before: a model also learns from texts without labels.


class Mark(TypedDict):
    """How things stood when a training began."""

    setup: str
    answers: int
    last_answer: int
    messages: int


def mark_of(syllabus: Syllabus, encoder: str) -> Mark:
    answers = syllabus.annotations().aggregate(count=Count("pk"), last=Max("pk", default=0))
    return Mark(
        setup=syllabus.digest(encoder),
        answers=answers["count"],
        last_answer=answers["last"],
        messages=_message_count(syllabus),
    )


def is_due(label_set: LabelSet) -> bool:
    """Whether the set has changed, or enough answers have come or gone, since its last training."""
    syllabus = syllabus_of(label_set)
    if len(syllabus.labels) < 2:
        return False
    mark: Mark | None = LabelSet.objects.values_list("last_training", flat=True).get(pk=label_set.pk)
    has_model = label_set.versions.filter(active=True, file=TrainedModel.File.KEPT).exists()
    if not has_model or mark is None or mark["setup"] != syllabus.digest(active_encoder()):
        return True

    answers = syllabus.annotations().aggregate(all=Count("pk"), new=Count("pk", filter=Q(pk__gt=mark["last_answer"])))
    # Earlier answers go with their messages, and begin to count when theirs have been processed.
    changed = max(answers["new"], abs(answers["all"] - answers["new"] - mark["answers"]))
    if changed >= max(MIN_NEW_LABELS * label_set.required_annotators, MIN_NEW_SHARE * mark["answers"]):
        return True
    return _message_count(syllabus) >= max(2 * mark["messages"], mark["messages"] + MIN_NEW_MESSAGES)


def retrain_if_due(label_set: LabelSet) -> None:
    """For a person's change, which does not wait for the schedule."""
    if is_due(label_set):
        jobs.enqueue("train", label_set.name, scheduled=True)


def _message_count(syllabus: Syllabus) -> int:
    return 0 if syllabus.shipped_columns else syllabus.messages()[:MAX_UNLABELLED].count()
