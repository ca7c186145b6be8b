"""What the workers do for CRM connections and outgoing webhooks."""

from core.outbox import Sender
from crm import announcing, polling, queueing, reading, writing

SENDERS: dict[str, Sender] = {
    queueing.READ: queueing.with_vendor(reading.read_ticket),
    queueing.WRITE: queueing.with_vendor(writing.write_ticket),
    queueing.LIST: queueing.with_vendor(polling.list_tickets),
    announcing.EVENT: announcing.send_event,
}


def keep_up() -> None:
    polling.forget_delivered()
