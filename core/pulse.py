"""When beat last reached a worker. Nothing else shows that both are running."""

import time

from core import state

PULSE = "pulse"
NOTED_EVERY = 30  # Seconds. Each note is a write to the disk.
SILENT_AFTER = 4 * NOTED_EVERY


def note() -> None:
    if time.time() - (last() or 0) > NOTED_EVERY:
        state.put(PULSE, time.time())


def last() -> float | None:
    return state.get(PULSE) or None


def is_beating() -> bool:
    return time.time() - (last() or 0) < SILENT_AFTER
