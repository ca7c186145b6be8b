"""kombu's filesystem broker, with messages that appear whole."""

import time
from pathlib import Path
from typing import Any
from uuid import uuid4

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    def _put(self, queue: str, payload: Any, **_: Any) -> None:  # type: ignore[override]
        # kombu writes under the final name, and a worker that polls just then reads an empty file and stops.
        draft = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid4().hex}"
        try:
            draft.write_text(dumps(payload))  # type: ignore[no-untyped-call]
            draft.rename(draft.with_suffix(f".{queue}.msg"))
        finally:
            draft.unlink(missing_ok=True)


class Transport(filesystem.Transport):
    Channel = Channel
