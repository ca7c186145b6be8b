"""Wake a worker. The work itself is in the database, so a wake-up carries nothing and may be lost or doubled."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from celery import current_app
from django.db import transaction

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 0.1  # A burst of messages shares one wake-up.

# Sent from a thread, so that a slow or absent broker never holds up a request.
_sender = ThreadPoolExecutor(max_workers=1, thread_name_prefix="wake")
_unsent: set[str] = set()


def wake(task: str) -> None:
    """Run the named task soon after the current transaction commits."""
    transaction.on_commit(partial(_hand_over, task))


def _hand_over(task: str) -> None:
    if task not in _unsent:
        _unsent.add(task)
        _sender.submit(_send, task)


def _send(task: str) -> None:
    _unsent.discard(task)
    try:
        current_app.send_task(task, retry=False)
    except Exception as error:
        logger.warning("The broker did not take %s (%s); the sweep will find the work.", task, type(error).__name__)
    time.sleep(PAUSE_SECONDS)
