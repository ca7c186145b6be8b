"""Slow work as rows: queued for a worker, or run on the spot by a command, and never twice at once."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from core import progress
from core.errors import Refusal, explain
from core.models import Job
from core.wake import wake

logger = logging.getLogger(__name__)

Summary = dict[str, Any]
Work = Callable[..., Summary]  # Takes the job's target, if it has one, and its options as keywords.

LEASE = timedelta(seconds=45)
HEARTBEAT_SECONDS = 1.0
MAX_ATTEMPTS = 3  # A job that has lost this many workers is probably what kills them.
RETRY_AFTER = timedelta(hours=1)
KEPT_FOR = timedelta(days=30)


class Cancelled(Refusal):
    """Raised in a job's own thread, the next time that it reports progress."""


def enqueue(kind: str, target: object = "", **options: Any) -> None:
    """Ask a worker to do this. If the same work is already waiting, it is done once."""
    if not options.get("scheduled"):  # A person's request outranks the schedule's, and their latest the earlier.
        waiting = Job.objects.filter(kind=kind, target=str(target), status=Job.Status.PENDING)
        (waiting if options else waiting.filter(options__has_key="scheduled")).update(options=options)
    Job.objects.bulk_create([Job(kind=kind, target=str(target), options=options)], ignore_conflicts=True)
    wake("run_jobs")


def enqueue_due(kind: str, target: object = "", **options: Any) -> None:
    """For the schedule: not while the same work is under way, nor soon after it has failed or was cancelled."""
    lately = Job.objects.filter(kind=kind, target=str(target), finished_at__gt=timezone.now() - RETRY_AFTER)
    if not is_open(kind, target) and not lately.exclude(status=Job.Status.DONE).exists():
        enqueue(kind, target, **options)


def cancel(job: Job) -> None:
    waiting = Job.objects.filter(pk=job.pk, status=Job.Status.PENDING)
    if not waiting.update(status=Job.Status.CANCELLED, finished_at=timezone.now()):
        _while_running(job).update(cancelling=True)


def forget_old() -> None:
    Job.objects.filter(finished_at__lt=timezone.now() - KEPT_FOR).delete()


def is_open(kind: str, target: object = "") -> bool:
    return open_jobs().filter(kind=kind, target=str(target)).exists()


def open_jobs() -> QuerySet[Job]:
    return Job.objects.filter(status__in=[Job.Status.PENDING, Job.Status.RUNNING])


def run_now(kind: str, work: Work, target: object = "", **options: Any) -> Summary:
    """Do the work in this process, once any worker that is doing the same has finished."""
    # No attempts are left: if this process dies, the person who started it decides what happens next.
    job = Job(kind=kind, target=str(target), options=options, status=Job.Status.RUNNING, attempts=MAX_ATTEMPTS)
    while job.pk is None:
        job.leased_until = timezone.now() + LEASE
        try:
            with transaction.atomic():
                job.save()
        except IntegrityError:
            progress.begin(f"Waiting for another {kind} job")
            time.sleep(HEARTBEAT_SECONDS)
            recover_abandoned()
    # What was asked for until now is about to be done.
    Job.objects.filter(kind=kind, target=job.target, options=options, status=Job.Status.PENDING).delete()
    return _run(job, work)


def run_next(work_by_kind: Mapping[str, Work]) -> bool:
    """Do the oldest job that can start. False means that there was none."""
    for job in Job.objects.filter(status=Job.Status.PENDING, kind__in=work_by_kind).order_by("pk"):
        if _claim(job):
            try:
                with suppress(Cancelled):
                    _run(job, work_by_kind[job.kind])
            except Exception:
                logger.exception("Job %s (%s) failed.", job.pk, job.kind)
            return True
    return False


def recover_abandoned() -> None:
    """Fail each job whose process has died, and ask for it again while it has attempts left."""
    for job in Job.objects.filter(status=Job.Status.RUNNING, leased_until__lt=timezone.now()):
        with transaction.atomic():
            is_ended = _finish(job, status=Job.Status.FAILED, error="Its process stopped.")
            if is_ended and job.attempts < MAX_ATTEMPTS and not job.cancelling:
                again = Job(kind=job.kind, target=job.target, options=job.options, attempts=job.attempts)
                Job.objects.bulk_create([again], ignore_conflicts=True)


def _claim(job: Job) -> bool:
    waiting = Job.objects.filter(pk=job.pk, status=Job.Status.PENDING)
    with suppress(IntegrityError), transaction.atomic():  # The same work is running: this one waits its turn.
        lease = timezone.now() + LEASE
        return bool(waiting.update(status=Job.Status.RUNNING, attempts=F("attempts") + 1, leased_until=lease))
    return False


def _run(job: Job, work: Work) -> Summary:
    try:
        with _heartbeat(job):
            summary = work(job.target, **job.options) if job.target else work(**job.options)
    except BaseException as error:
        reason = explain(error) if isinstance(error, Exception) else "It was interrupted."
        _finish(job, status=Job.Status.CANCELLED if isinstance(error, Cancelled) else Job.Status.FAILED, error=reason)
        raise
    _finish(job, status=Job.Status.DONE, summary=summary)
    return summary


def _finish(job: Job, **outcome: Any) -> bool:
    return bool(_while_running(job).update(finished_at=timezone.now(), stage="", percent=None, **outcome))


def _while_running(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, status=Job.Status.RUNNING)


@contextmanager
def _heartbeat(job: Job) -> Iterator[None]:
    """Renew the lease and publish the progress from a thread, since one step of the work can outlast the lease."""
    finished = threading.Event()

    def note(stage: progress.Stage) -> None:
        job.stage, job.percent = stage.name[:100], stage.percent
        if job.cancelling:
            raise Cancelled("It was cancelled.")

    def beat() -> None:
        while not finished.wait(HEARTBEAT_SECONDS):
            try:
                _while_running(job).update(leased_until=timezone.now() + LEASE, stage=job.stage, percent=job.percent)
                job.cancelling = _while_running(job).filter(cancelling=True).exists()
            except DatabaseError:
                connection.close()  # The next beat reconnects.
        connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        with progress.watching(note):
            yield
    finally:
        finished.set()
