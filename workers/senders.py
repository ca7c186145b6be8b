"""Who sends each kind of outbox entry."""

from core.outbox import Sender

SENDERS: dict[str, Sender] = {}
