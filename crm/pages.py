"""A connection's own page: how to set it up, how it is doing, and what it would write."""

import io
import zipfile
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone

from assist.results import results_of
from core import outbox
from core.address import public_address
from core.errors import Refusal
from core.models import OutboxEntry
from core.pages import needs, render_page
from crm.models import FRESH_FOR, Connection, new_salt
from crm.plans import plan_for
from crm.polling import poll_connection
from crm.queueing import LIST, destination, entries_of, queue_writes
from crm.vendor import MALFORMED, Vendor
from crm.vendors import vendor_of

APPS = Path(__file__).parent / "templates" / "crm" / "apps"
SHOWN_ROWS = 10
Status = OutboxEntry.Status


@needs("crm.change_connection")  # It shows the connection's keys.
def connection_page(request: HttpRequest, pk: int) -> HttpResponse:
    connection = get_object_or_404(Connection.objects.prefetch_related("tagged_sets"), pk=pk)
    vendor = vendor_of(connection)
    if request.method == "POST":
        try:
            messages.success(request, _act(vendor, request.POST.get("action", "")))
        except Refusal as refusal:
            messages.error(request, str(refusal))
        return redirect(connection)

    entries = entries_of(connection).order_by("-pk")
    scans = {scan.is_history: scan for scan in connection.scans.all()}
    backlog = entries.filter(destination=destination(pk, background=True), finished_at=None)
    return render_page(
        request,
        "crm/connection.html",
        title=str(connection),
        connection=connection,
        vendor=vendor,
        has_app=(APPS / vendor.name).is_dir(),
        is_public=public_address().startswith("https://"),
        is_refusing=connection.refused_at and not (connection.heard_at and connection.heard_at > connection.refused_at),
        ticket_count=connection.tickets.exclude(message=None).count(),
        recent=scans.get(False),
        history=scans.get(True),
        is_reading_history=True in scans and (not scans[True].finished_at or backlog.exists()),
        previews=_previews(vendor),
        troubles=entries.exclude(status=Status.DELIVERED).exclude(error="")[:SHOWN_ROWS],
        deliveries=entries.filter(status=Status.DELIVERED).exclude(kind=LIST)[:SHOWN_ROWS],
    )


def _previews(vendor: Vendor) -> list[dict[str, Any]]:
    stored = vendor.connection.tickets.exclude(message=None).select_related("message__source")
    tickets = list(stored.order_by("-message__created_at", "-pk")[:SHOWN_ROWS])
    results = results_of([ticket.message for ticket in tickets if ticket.message])
    return [{"ticket": t, "plan": plan_for(vendor, result)} for t, result in zip(tickets, results, strict=True)]


def _act(vendor: Vendor, action: str) -> str:
    connection = vendor.connection
    row = Connection.objects.filter(pk=connection.pk)
    match action:
        case "test":
            return _test(vendor)
        case "retry":
            return f"{outbox.retry(entries_of(connection))} will be tried again."
        case "write":
            with transaction.atomic():
                row.update(writing=Connection.Writing.ON)
                queue_writes(connection.tickets.filter(message__created_at__gte=timezone.now() - FRESH_FOR))
            return "VoC now writes to new tickets."
        case "pause":
            row.update(writing=Connection.Writing.PAUSED)
            return "Writing is paused. Tickets are still read."
        case "new_keys":
            row.update(salt=new_salt())
            return f"The old keys no longer work; enter the new ones in {vendor.title}."
    raise Refusal("That button is not on this page.")


def _test(vendor: Vendor) -> str:
    vendor.require_settings()
    try:
        vendor.check()
    except MALFORMED:
        raise Refusal(f"That address does not answer as {vendor.title} does.") from None
    poll_connection(vendor.connection)
    return f"{vendor.title} answered, and VoC may read its tickets."


@needs("crm.change_connection")
def app_files(request: HttpRequest, pk: int) -> HttpResponse:
    """The vendor's sidebar app, with this install's addresses in it."""
    connection = get_object_or_404(Connection, pk=pk)
    folder = APPS / connection.vendor
    if not folder.is_dir():
        raise Http404
    values = {
        "__VOC_URL__": public_address(),
        "__VOC_HOST__": urlsplit(public_address()).hostname or "",
        "__SIDEBAR_URL__": connection.public_url("crm-sidebar"),
        "__WEBHOOK_URL__": vendor_of(connection).webhook_url(),
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            text = path.read_text()
            for placeholder, value in values.items():
                text = text.replace(placeholder, value)
            archive.writestr(path.relative_to(folder).as_posix(), text)
    headers = {"Content-Disposition": f'attachment; filename="voc-{connection.vendor}.zip"'}
    return HttpResponse(content.getvalue(), content_type="application/zip", headers=headers)
