"""Celery's entry points. Each imports its work when it runs, so that beat and idle workers stay small."""

import logging
import threading
import time
from collections.abc import Callable

from celery import shared_task
from celery.signals import worker_ready

from core import jobs, outbox, pulse
from core.models import Job
from core.wake import wake
from feedback import queue

logger = logging.getLogger(__name__)

TURN_SECONDS = 5

_saving = threading.Lock()


def task(function: Callable[[], None]) -> Callable[[], None]:
    def run() -> None:
        try:
            function()
        except Exception:  # Celery would log the error's text, which can quote a customer.
            logger.exception("The task %s failed.", function.__name__)

    shared_task(name=function.__name__)(run)
    return function


@task
def process_messages() -> None:
    from workers.pipeline import pace

    deadline = time.monotonic() + TURN_SECONDS
    while pace.process_batch():
        if time.monotonic() > deadline:
            sweep()  # Its own task may be far back in the queue. It wakes this one again.
            return


@task
def run_jobs() -> None:
    from workers.work import WORK

    while jobs.run_next(WORK):
        pass


@task
def deliver() -> None:
    from workers.senders import SENDERS

    while outbox.deliver_next(SENDERS):
        pass


@task
def poll_connections() -> None:
    from crm.polling import poll

    poll()


@task
def save_mirrors() -> None:
    from assist import ledger

    if _saving.acquire(blocking=False):  # After an upgrade it takes a while, and must leave the outbox its threads.
        try:
            ledger.save_mirrors()
        finally:
            _saving.release()


@task
def sweep() -> None:
    """Find what a lost wake-up or a dead worker left."""
    pulse.note()
    jobs.recover_abandoned()
    if Job.objects.filter(status=Job.Status.PENDING).exists():
        wake("run_jobs")
    if queue.claimable().exists():
        wake("process_messages")
    outbox.recover_abandoned()
    if outbox.due().exists():
        wake("deliver")


@task
def keep_up() -> None:
    from workers import schedule

    schedule.keep_up()


@task
def nightly() -> None:
    from workers import schedule

    schedule.nightly()
    outbox.forget_old()


def _warm_up(**_: object) -> None:
    wake("process_messages")  # It loads the models before it looks for work, so the first message need not wait.


worker_ready.connect(_warm_up)
