"""All that VoC asks of a CRM is an outbox entry, and so survives an outage or a restart."""

from collections.abc import Callable
from uuid import uuid4

from django.db.models import QuerySet

from core import outbox
from core.models import OutboxEntry
from crm import access
from crm.models import Connection, Ticket
from crm.vendor import Vendor
from crm.vendors import vendor_of

READ = "read_ticket"
WRITE = "write_ticket"
LIST = "list_tickets"


def destination(connection_id: int, *, background: bool = False) -> str:
    """History has a queue of its own, so that a new ticket does not wait behind it."""
    return f"CRM {connection_id} history" if background else f"CRM {connection_id}"


def entries_of(connection: Connection) -> QuerySet[OutboxEntry]:
    return OutboxEntry.objects.filter(
        destination__in=[destination(connection.pk), destination(connection.pk, background=True)]
    )


def queue(kind: str, connection_id: int, key: str, *, background: bool = False, **ids: int | str) -> None:
    payload = {"connection": connection_id, **ids}
    lane = destination(connection_id, background=background)
    outbox.add(kind, payload, key=f"{connection_id}:{key}", destination=lane)


def queue_writes(tickets: QuerySet[Ticket]) -> None:
    """What to write is decided when its turn comes, so a needless entry does no harm."""
    switched_on = tickets.filter(connection__writing=Connection.Writing.ON)
    for ticket in switched_on.select_related("connection", "message").defer("message__text", "message__cleaned"):
        if not ticket.why_untouched():
            queue(WRITE, ticket.connection_id, uuid4().hex, ticket=ticket.external_id)


def with_vendor(work: Callable[[Vendor, OutboxEntry], None]) -> outbox.Sender:
    """Make a sender of `work`, which keeps to its connection's share of the rate limit."""

    def send(entry: OutboxEntry) -> None:
        connection = Connection.objects.select_related("source").filter(pk=entry.payload["connection"]).first()
        if connection is None:
            return
        vendor = vendor_of(connection)
        vendor.require_settings()
        access.check_share(connection, background=entry.destination != destination(connection.pk))
        try:
            work(vendor, entry)
        finally:
            access.count_calls(connection, vendor.calls)

    return send
