"""Errors that people read, and a log that quotes no customer."""

import errno
import logging
import traceback
from typing import Any


class Refusal(Exception):
    """Something a person can put right. The message is one sentence, shown to them as it is."""


def is_disk_full(error: BaseException) -> bool:
    cause = error.__cause__  # Django wraps the database driver's error.
    codes = getattr(error, "errno", None), getattr(cause, "sqlite_errorname", None), getattr(cause, "sqlstate", None)
    return any(code in (errno.ENOSPC, "SQLITE_FULL", "53100") for code in codes)


def explain(error: BaseException) -> str:
    """Say what went wrong without an unexpected error's own words, which can quote a customer or a secret."""
    if isinstance(error, Refusal):
        return str(error)
    if is_disk_full(error):
        return "The disk is full; make room on it."
    return f"An unexpected {type(error).__name__} stopped it; the log says where."


class DiscreetFormatter(logging.Formatter):
    """Logs an exception's kind and where it arose, for the same reason."""

    def formatException(self, details: Any) -> str:
        _, error, frames = details
        if isinstance(error, Refusal) or (error and is_disk_full(error)):
            return explain(error)
        return "".join([*traceback.format_tb(frames), type(error).__name__])
