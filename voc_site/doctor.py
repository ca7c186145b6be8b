"""Look an install over. Each check yields what is wrong, with the fix."""

import shutil
from collections.abc import Callable, Iterator
from datetime import timedelta

from celery import current_app
from django.apps import apps
from django.conf import settings
from django.db import connection
from django.utils import timezone
from kombu.exceptions import OperationalError

from core import bulk, pulse
from core.errors import Refusal
from core.models import Job, OutboxEntry
from core.secrets import SecretField
from feedback import queue
from feedback.models import Message
from feedback.searching import TRIGRAMS
from feedback.vectors import active_encoder, encode
from insights.models import Destination
from intents.models import TrainedModel
from intents.predictions import load_model
from voc_site.monitoring import oldest_pending_seconds

LEAST_FREE_MB = 500
STALE_SECONDS = 3600
LATELY = timedelta(days=1)
STRUGGLING_ATTEMPTS = 3


def disk() -> Iterator[str]:
    if (free := shutil.disk_usage(settings.DATA_DIR).free // 10**6) < LEAST_FREE_MB:
        yield f"Only {free} MB are free at {settings.DATA_DIR}, and a full disk stores no message. Make room there."


def database() -> Iterator[str]:
    if connection.vendor == "postgresql" and not bulk.select("SELECT 1 FROM pg_indexes WHERE indexname = %s", TRIGRAMS):
        yield (
            "PostgreSQL lacked the extension pg_trgm, so a search reads every message. Install it, and run: voc migrate"
        )


def broker() -> Iterator[str]:
    try:
        with current_app.connection_for_write(connect_timeout=3) as line:
            line.ensure_connection(max_retries=0)
    except (OperationalError, OSError):
        yield "Redis does not answer, so no worker is woken. Start it, or correct REDIS_URL."


def encoder() -> Iterator[str]:
    try:
        encode(["Where is my order?"], active_encoder())
    except Refusal as refusal:
        yield str(refusal)


def models() -> Iterator[str]:
    for model in TrainedModel.objects.filter(active=True).select_related("label_set"):
        if load_model(model) is None:
            yield f"The model {model} cannot answer. Run: voc train {model.label_set}"


def workers() -> Iterator[str]:
    waiting = queue.pending().count()
    if not pulse.is_beating():
        yield f"No worker or no beat is running, and {waiting:,} messages wait. Start them with: voc serve"
    elif (age := oldest_pending_seconds()) > STALE_SECONDS:
        yield f"{waiting:,} messages wait, the oldest for {age // 3600} hours. If that does not fall, add a worker."


def failures() -> Iterator[str]:
    if count := Message.objects.filter(status=Message.Status.FAILED).count():
        yield f"{count:,} messages have failed. Read why under Everything stored, Messages, and choose Process again."
    latest = {
        (job.kind, job.target): job
        for job in Job.objects.filter(finished_at__gt=timezone.now() - LATELY).order_by("pk")
    }
    for job in latest.values():
        if job.status == Job.Status.FAILED:
            yield f'The job "{job}" failed. {job.error} Put that right, and choose Run again under Jobs.'
    troubled = OutboxEntry.objects.filter(status="pending", attempts__gte=STRUGGLING_ATTEMPTS)
    troubled |= OutboxEntry.objects.filter(status="failed", finished_at__gt=timezone.now() - LATELY)
    for destination, error in dict(troubled.order_by("pk").values_list("destination", "error")).items():
        yield f"Calls to {destination} fail. {error} Put that right, and choose Try again now under Outbox."


def secrets() -> Iterator[str]:
    for model in apps.get_models():
        for field in model._meta.fields:
            for secret in (
                model._base_manager.values_list(field.name, flat=True) if isinstance(field, SecretField) else ()
            ):
                try:
                    secret.reveal()
                except Refusal as refusal:
                    yield str(refusal)
                    return


def configuration() -> Iterator[str]:
    if settings.DEBUG:
        yield "VOC_DEBUG is on, so error pages show settings and customers' text. Unset it."
    if settings.VOC_URL.startswith("http://"):
        yield "VOC_URL is not https, so passwords and tokens travel in the clear. Put a TLS proxy in front of VoC."
    if not settings.EMAIL_CONFIGURED and Destination.objects.filter(kind=Destination.Kind.EMAIL).exists():
        yield "Alerts are to go by e-mail, but there is no mail server. Set VOC_EMAIL_URL."


CHECKS: list[Callable[[], Iterator[str]]] = [
    disk,
    database,
    broker,
    encoder,
    models,
    workers,
    failures,
    secrets,
    configuration,
]


def examine() -> dict[str, list[str]]:
    return {check.__name__: list(check()) for check in CHECKS}
