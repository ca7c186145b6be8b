"""A message as a webhook, a file or a CRM hands it over."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime

MAX_TEXT_BYTES = 1_000_000
MAX_NAME_LENGTH = 255  # Ids, channels, customers, raters, labels and article ids.


@dataclass(frozen=True, slots=True)
class Incoming:
    text: str
    subject: str = ""
    external_id: str | None = None
    created_at: datetime | None = None
    channel: str = ""
    customer: str = ""
    rating: float | None = None
    solved: bool | None = None
    resolved_at: datetime | None = None
    article_ids: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    rater: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    row_key: str | None = None  # Identifies a file's row that has no id.
    left_out: tuple[str, ...] = ()  # Why cells of a file's row could not be used.


def hashed(*parts: object) -> bytes:
    """What a message is recognised by when it comes again. It is stored, so it must never change."""
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).digest()
