"""Who sends each kind of outbox entry."""

from core.outbox import Sender
from insights.alerts import sending
from workers import connections

SENDERS: dict[str, Sender] = {**sending.SENDERS, **connections.SENDERS}
