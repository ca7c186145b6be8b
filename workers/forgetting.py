"""After an erasure: drop the models that may have learned from the messages, and the words that describe them."""

from django.db import connection
from django.db.models import QuerySet

from assist.ledger import save_mirrors
from assist.suggestions import learn_links
from core import bulk, jobs, state
from core.errors import Refusal
from core.jobs import Summary, Work
from feedback.erasure import erase_expired
from feedback.models import Forgetting, Message
from feedback.searching import with_words
from intents.labels import find_label_set
from intents.material import syllabus_of
from intents.models import LabelSet, TrainedModel
from intents.versions import discard
from learn.models.choice import KINDS, Choice
from topics.models import SubTopic
from topics.placement import SUBTOPICS
from topics.runs import cluster
from workers.labelling import train_set

UNNAMED = "Unnamed"
WORD_LEARNERS = [name for name in KINDS if Choice(name).learns_words]


def forget() -> Summary:
    """Every step can be repeated, and the requests stay until the last has been taken."""
    if not (requests := list(Forgetting.objects.all())):
        return {"retrained": 0}
    taught = {pk for request in requests for pk in request.label_set_ids}
    since = min(request.since for request in requests)

    def unlearn(name: str, scheduled: bool) -> Summary:
        label_set = find_label_set(name)
        versions = label_set.versions.filter(created_at__gte=since).exclude(file=TrainedModel.File.PRUNED)
        # A set without shipped examples also learns from unlabelled texts, and word vectors come from any.
        if label_set.pk not in taught and syllabus_of(label_set).shipped_columns:
            versions = versions.filter(kind__in=WORD_LEARNERS)
        return {"retrained": _replace(label_set, list(versions.values_list("pk", flat=True)))}

    # As a training, so that one which began before the erasure has ended, and is judged too. As a
    # scheduled one, so that it does not stand in for one that a person has asked for.
    names = list(LabelSet.objects.values_list("name", flat=True))
    retrained = sum(jobs.run_now("train", unlearn, name, scheduled=True)["retrained"] for name in names)
    jobs.run_now("learn_links", learn_links)
    jobs.run_now("cluster", _describe_afresh)
    save_mirrors()
    bulk.delete(Forgetting.objects.filter(pk__in=[request.pk for request in requests]))
    if connection.vendor == "sqlite":  # Its log still holds the pages as they were.
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return {"retrained": retrained}


def _replace(label_set: LabelSet, version_ids: list[int]) -> bool:
    """The one in use answers until its successor is ready. It goes even if there can be none."""
    doomed = label_set.versions.filter(pk__in=version_ids)
    doomed.update(fingerprint="", pinned=False)
    is_replaced = doomed.filter(active=True).exists()
    if is_replaced:
        try:
            train_set(label_set.name)
        except Refusal:
            is_replaced = False
    discard(doomed)
    return is_replaced


def _describe_afresh() -> Summary:
    """A run renews the keywords of the living sub-topics, but can keep a name, and leaves the ended ones alone."""
    for subtopic in SubTopic.objects.filter(renamed=False, article=None).exclude(name=UNNAMED):
        if not _saying(subtopic.name).exists():
            SubTopic.objects.filter(pk=subtopic.pk, renamed=False).update(name=UNNAMED)
    state.touch(SUBTOPICS)
    summary = cluster()
    SubTopic.objects.exclude(pk__in=SubTopic.objects.living()).update(keywords=[], centre=b"")
    return summary


def _saying(name: str) -> QuerySet[Message]:
    return Message.objects.filter(with_words(name.replace(" / ", " ").replace('"', " ")))


def retain() -> Summary:
    return {"erased": erase_expired()}


def keep_up() -> None:
    if Forgetting.objects.exists():
        jobs.enqueue_due("forget")


WORK: dict[str, Work] = {"forget": forget, "retention": retain}
