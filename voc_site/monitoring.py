"""What an operator's tools ask: whether VoC is up, and its figures in Prometheus's text format."""

from datetime import datetime

from django.conf import settings
from django.db import DatabaseError
from django.db.models import Min
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from core import pulse
from core.models import Job, OutboxEntry
from core.roles import is_admin
from feedback import queue
from feedback.models import Message, Source


def health(request: HttpRequest) -> HttpResponse:
    try:
        Source.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "the database is unavailable"}, status=503)
    return JsonResponse({"status": "ok"})


def metrics(request: HttpRequest) -> HttpResponse:
    token = settings.VOC_METRICS_TOKEN
    has_token = token and constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}")
    if not (has_token or is_admin(request)):
        return HttpResponse("Send VOC_METRICS_TOKEN as a bearer token.\n", "text/plain", status=401)
    lines = (f"# HELP {n} {meaning}\n# TYPE {n} gauge\n{n} {value}\n" for n, meaning, value in _gauges())
    return HttpResponse("".join(lines), "text/plain; version=0.0.4")


def oldest_pending_seconds() -> int:
    return _age(queue.pending().aggregate(first=Min("received_at"))["first"])


def _gauges() -> list[tuple[str, str, int]]:
    outbox, jobs, last_sweep = OutboxEntry.objects, Job.objects, pulse.last()
    return [
        ("voc_messages_pending", "Messages that wait for their results.", queue.pending().count()),
        ("voc_oldest_pending_seconds", "How long ago the oldest of them was received.", oldest_pending_seconds()),
        ("voc_messages_failed", "Messages that failed.", Message.objects.filter(status="failed").count()),
        ("voc_jobs_pending", "Jobs that wait for a worker.", jobs.filter(status="pending").count()),
        ("voc_jobs_failed", "Jobs that failed in the last 30 days.", jobs.filter(status="failed").count()),
        ("voc_outbox_pending", "Calls to other systems that wait.", outbox.filter(status="pending").count()),
        ("voc_outbox_failed", "Calls given up in the last 30 days.", outbox.filter(status="failed").count()),
        ("voc_last_sweep_timestamp_seconds", "When beat and a worker were last seen at work.", int(last_sweep or 0)),
    ]


def _age(moment: datetime | None) -> int:
    return int((timezone.now() - moment).total_seconds()) if moment else 0
