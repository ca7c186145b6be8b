"""Write a result to its ticket. Each step looks before it acts, so that any of them can be repeated."""

from django.utils import timezone

from assist.results import results_of
from core.models import OutboxEntry
from crm.models import Connection, Ticket
from crm.plans import Plan, plan_for
from crm.reading import refresh
from crm.tickets import NOTE_HEADING, Change, Note, RemoteTicket
from crm.vendor import Vendor


def write_ticket(vendor: Vendor, entry: OutboxEntry) -> None:
    ticket_id = entry.payload["ticket"]
    if not _writable(vendor, ticket_id):
        return
    # The ticket may have been closed, moved, reworded or tagged while this entry waited.
    remote = refresh(vendor, ticket_id)
    if remote is None or remote.solved or not (writable := _writable(vendor, ticket_id)):
        return
    ticket, plan = writable
    _write_labels(vendor, ticket, remote, plan)
    if plan.note and not ticket.noted:
        _write_note(vendor, ticket, remote, plan.note)


def _writable(vendor: Vendor, ticket_id: str) -> tuple[Ticket, Plan] | None:
    tickets = vendor.connection.tickets.filter(connection__writing=Connection.Writing.ON, external_id=ticket_id)
    ticket = tickets.select_related("message__source").first()
    if ticket is None or ticket.message is None or ticket.why_untouched():
        return None
    plan = plan_for(vendor, results_of([ticket.message])[0])
    return (ticket, plan) if any(plan) or ticket.tags_sent else None


def _write_labels(vendor: Vendor, ticket: Ticket, remote: RemoteTicket, plan: Plan) -> None:
    change = Change(
        # A tag that was on the ticket and no longer is has been taken off by someone, and stays off.
        add=[tag for tag in plan.tags if tag not in remote.tags and tag not in ticket.tags_confirmed],
        remove=[tag for tag in ticket.tags_sent if tag in remote.tags and tag not in plan.tags],
        topic="" if ticket.agent_chose or plan.topic == ticket.value_seen else plan.topic,
    )
    row = Ticket.objects.filter(pk=ticket.pk)
    ours = list(dict.fromkeys([*ticket.tags_sent, *change.add]))
    if change.has_tags or change.topic:
        row.update(tags_sent=ours, value_sent=change.topic or ticket.value_sent)
        vendor.change(remote, change)
    there = change.applied_to(remote.tags)
    confirmed = [tag for tag in dict.fromkeys([*ticket.tags_confirmed, *there]) if tag in [*ours, *plan.tags]]
    row.update(
        tags_sent=[tag for tag in ours if tag not in change.remove],
        tags_confirmed=[tag for tag in confirmed if tag not in change.remove],
    )
    if change.topic:
        row.update(value_seen=change.topic, value_written_at=timezone.now())


def _write_note(vendor: Vendor, ticket: Ticket, remote: RemoteTicket, note: Note) -> None:
    # An earlier try can have timed out after the CRM took the note.
    if not any(NOTE_HEADING in text for text in vendor.private_notes(remote)):
        vendor.add_note(remote, note)
    Ticket.objects.filter(pk=ticket.pk).update(noted=True)
