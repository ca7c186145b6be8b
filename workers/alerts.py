"""Watching for incidents."""

from django.utils import timezone

from core.models import Job
from insights.alerts.sending import queue_digests
from insights.alerts.watching import watch_sources, watch_subtopics


def keep_up() -> None:
    now = timezone.now()
    watch_sources(now)
    # Halfway through these, a sub-topic may hold its latest messages and not yet its earlier ones.
    if not Job.objects.filter(status=Job.Status.RUNNING, kind__in=["cluster", "load_sample", "remove_sample"]).exists():
        watch_subtopics(now)
    queue_digests(now)
