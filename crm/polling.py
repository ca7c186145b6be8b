"""Ask each CRM what has changed: for history, for lost events, and in place of webhooks where there are none."""

from datetime import datetime, time, timedelta
from uuid import uuid4

from django.db import transaction
from django.utils import timezone

from core import outbox
from core.models import OutboxEntry
from crm.models import Connection, Scan
from crm.queueing import LIST, READ, destination, entries_of, queue
from crm.vendor import Vendor
from crm.vendors import vendor_of

OVERLAP = timedelta(minutes=5)  # A CRM's search lags behind its tickets, and its clock differs from ours.
RECHECK_AFTER = timedelta(days=1)
RECHECKS_PER_POLL = 10
DELIVERED_KEPT_FOR = timedelta(days=1)  # A repeat after that only causes one more look.


def poll() -> None:
    for connection in Connection.objects.all():
        poll_connection(connection)


def poll_connection(connection: Connection) -> None:
    vendor = vendor_of(connection)
    if vendor.missing_settings():
        return
    connection.scans.get_or_create(is_history=False, defaults={"since": connection.created_at - OVERLAP})
    unfinished = entries_of(connection).exclude(status=OutboxEntry.Status.DELIVERED)
    for scan in connection.scans.exclude(is_history=True, finished_at__isnull=False):
        steps = unfinished.filter(kind=LIST, payload__scan=scan.pk)
        if steps.exists():
            outbox.retry(steps.filter(status=OutboxEntry.Status.FAILED))
        else:
            _queue_step(scan)
    backlog = unfinished.filter(destination=destination(connection.pk, background=True), finished_at=None)
    if not vendor.lists_deletions and not backlog.exists():
        _recheck(connection)


def restart_history(connection: Connection) -> None:
    """Read it all again, as after a change to what is taken from a ticket."""
    connection.scans.filter(is_history=True).delete()
    if connection.history_from or connection.tickets.exists():
        start = connection.history_from or timezone.localdate(connection.created_at)
        connection.tickets.update(stamp="")
        connection.scans.create(is_history=True, since=timezone.make_aware(datetime.combine(start, time())))


def list_tickets(vendor: Vendor, entry: OutboxEntry) -> None:
    """Take one page. The next is queued behind this one's tickets, so the queue stays short."""
    connection = vendor.connection
    scan = connection.scans.filter(pk=entry.payload["scan"]).first()
    if scan is None or (scan.is_history and scan.finished_at):
        return
    began_at = scan.began_at or timezone.now()
    # Zendesk refuses a start that is less than a minute ago.
    page = vendor.changes(min(scan.since, began_at - OVERLAP), scan.cursor)
    known = dict(connection.tickets.filter(external_id__in=page.stamps).values_list("external_id", "stamp"))
    row = Scan.objects.filter(pk=scan.pk)
    with transaction.atomic():
        for ticket_id, stamp in page.stamps.items():
            if known.get(ticket_id) != stamp:
                key = f"scan {scan.pk}:{ticket_id}:{stamp}"
                queue(READ, connection.pk, key, background=scan.is_history, ticket=ticket_id)
        if page.cursor:
            row.update(cursor=page.cursor, began_at=began_at)
            _queue_step(scan)
        else:
            row.update(since=began_at - OVERLAP, cursor="", began_at=None, finished_at=timezone.now())


def forget_delivered() -> None:
    old = OutboxEntry.objects.filter(finished_at__lt=timezone.now() - DELIVERED_KEPT_FOR)
    old.filter(kind__in=[LIST, READ], status=OutboxEntry.Status.DELIVERED).delete()


def _queue_step(scan: Scan) -> None:
    queue(LIST, scan.connection_id, uuid4().hex, background=scan.is_history, scan=scan.pk)


def _recheck(connection: Connection) -> None:
    """Where a deleted ticket just stops being listed, the only way to notice is to ask for each in turn."""
    now = timezone.now()
    due = connection.tickets.filter(read_at__lt=now - RECHECK_AFTER).order_by("read_at")
    turn = dict(due.values_list("pk", "external_id")[:RECHECKS_PER_POLL])
    with transaction.atomic():
        # One that cannot be read must not keep the others from their turn.
        connection.tickets.filter(pk__in=turn).update(read_at=now - RECHECK_AFTER)
        for ticket_id in turn.values():
            queue(READ, connection.pk, f"recheck {now:%F}:{ticket_id}", background=True, ticket=ticket_id)
