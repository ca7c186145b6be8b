"""What beat sets off. Each entry only asks for jobs, so a second beat or a repeat does no harm."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from core import jobs
from core.models import Job
from crawler.models import HelpSite
from intents import training
from intents.models import LabelSet
from topics import runs
from workers import encoders

JOB_HISTORY = timedelta(days=30)
RETRY_AFTER = timedelta(hours=1)


def keep_up() -> None:
    """Retrain and re-cluster where enough is new."""
    if encoders.is_due():
        _ask("change_encoder", settings.VOC_ENCODER)
        return
    for label_set in LabelSet.objects.all():
        if training.is_due(label_set):
            _ask("train", label_set.name, scheduled=True)
    if runs.is_due() and not jobs.open_jobs().filter(kind="train").exists():
        _ask("cluster")


def nightly() -> None:
    for site_id in HelpSite.objects.filter(refresh=True).values_list("pk", flat=True):
        jobs.enqueue("crawl", site_id)
    jobs.enqueue("cluster")
    Job.objects.filter(finished_at__lt=timezone.now() - JOB_HISTORY).delete()


def _ask(kind: str, target: str = "", **options: bool) -> None:
    recent = Job.objects.filter(kind=kind, target=target, finished_at__gt=timezone.now() - RETRY_AFTER)
    if not jobs.is_open(kind, target) and not recent.filter(status=Job.Status.FAILED).exists():
        jobs.enqueue(kind, target, **options)
