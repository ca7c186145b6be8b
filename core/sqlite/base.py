"""SQLite, with writers that take turns."""

import fcntl
import os
from pathlib import Path

from django.db.backends.sqlite3 import base


class DatabaseWrapper(base.DatabaseWrapper):
    def _start_transaction_under_autocommit(self) -> None:
        """A waiting writer only polls, so an import that begins again at once can keep a webhook out for seconds.

        Whoever waits holds a lock on the folder, which the writer before must get to begin again.
        """
        folder = os.open(Path(self.settings_dict["NAME"]).parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        finally:
            fcntl.flock(folder, fcntl.LOCK_UN)  # A child that was forked meanwhile keeps the file open.
            os.close(folder)
