"""What beat sets off. A second beat, or a repeat, does no harm."""

import logging

from core import jobs
from feedback.erased import retention_start
from workers import alerts, connections, encoders, forgetting, imports, labelling, library, subtopics

logger = logging.getLogger(__name__)


def keep_up() -> None:
    for area in (encoders, forgetting, imports, library, labelling, subtopics, alerts, connections):
        try:
            area.keep_up()
        except Exception:  # The others still get their turn.
            logger.exception("The regular check in %s failed.", area.__name__)


def nightly() -> None:
    if retention_start():
        jobs.enqueue("retention")
    library.nightly()
    jobs.enqueue("cluster")
    jobs.forget_old()
