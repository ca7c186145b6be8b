"""Jobs on the sub-topics, and keeping them up with the messages between the nightly runs."""

from django.db.models import Max
from django.utils import timezone

from core import jobs, state
from core.jobs import Summary, Work
from feedback.models import Message
from intents.models import TOPIC
from learn.pshti.clustering import Preset
from topics import runs
from topics.emerging import propose
from workers.labelling import train_set

LAST_EXAMINED = "last_examined"


def keep_up() -> None:
    if jobs.open_jobs().filter(kind__in=["train", "cluster", "adopt_topics", "load_sample", "remove_sample"]).exists():
        return
    newest = Message.objects.filter(status=Message.Status.DONE).aggregate(last=Max("pk"))["last"]
    if runs.is_due():
        jobs.enqueue_due("cluster")
    elif newest and newest != state.get(LAST_EXAMINED):
        # As a clustering job, so that it never runs beside a full run; and at once, so that the alerts see its finds.
        jobs.run_now("cluster", _cluster, emerging=True)
        state.put(LAST_EXAMINED, newest)


def _cluster(*, emerging: bool = False, preset: Preset | None = None) -> Summary:
    return propose(timezone.now()) if emerging else runs.cluster(preset)


def adopt_topics() -> Summary:
    jobs.run_now("train", train_set, TOPIC)
    return jobs.run_now("cluster", runs.cluster)


WORK: dict[str, Work] = {"cluster": _cluster, "adopt_topics": adopt_topics}
