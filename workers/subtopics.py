"""Keeping the sub-topics up with the messages, between the nightly runs."""

from core import jobs
from topics import runs


def keep_up() -> None:
    if runs.is_due() and not jobs.open_jobs().filter(kind="train").exists():
        jobs.enqueue_due("cluster")
