"""Where other systems post their events. Each is answered as soon as it is committed."""

import json
from datetime import timedelta

from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from assist.intake import record_feedback
from core import http
from core.errors import Refusal
from crm.mapping import map_event
from crm.models import Connection, GenericWebhook
from crm.queueing import READ, queue
from crm.vendor import MALFORMED
from crm.vendors import vendor_of

MAX_EVENTS = 1000  # CRMs send 100 at most.
NOTED_EVERY = timedelta(minutes=1)  # So that strangers cannot keep the database busy.
UNSIGNED = "The signature is missing, wrong or over five minutes old."


@csrf_exempt
@require_POST
def crm_events(request: HttpRequest, pk: int) -> HttpResponse:
    connection = get_object_or_404(Connection, pk=pk)
    vendor, row, now = vendor_of(connection), Connection.objects.filter(pk=pk), timezone.now()
    try:
        is_authentic = vendor.is_authentic(request)
    except (*MALFORMED, Refusal):
        is_authentic = False
    if not is_authentic:
        if not connection.refused_at or now > connection.refused_at + NOTED_EVERY:
            row.update(refused_at=now)
        return refuse(401, UNSIGNED)
    try:
        events = vendor.events(request)
    except MALFORMED:
        return refuse(400, f"The body is not an event as {vendor.title} sends it.")
    if len(events) > MAX_EVENTS:
        return refuse(400, f"A delivery can hold {MAX_EVENTS:,} events at most.")
    with transaction.atomic():
        for event in events:
            queue(READ, pk, event.key, ticket=event.about)
        row.update(heard_at=now)
    return vendor.acknowledgement()


@csrf_exempt
@require_POST
def generic_events(request: HttpRequest, pk: int) -> HttpResponse:
    webhook = get_object_or_404(GenericWebhook.objects.select_related("source"), pk=pk)
    row = GenericWebhook.objects.filter(pk=pk)
    try:
        secret = webhook.secret.reveal()
    except Refusal as refusal:
        return refuse(503, str(refusal))
    if not http.is_signed(secret, request.headers, request.body):
        return refuse(401, UNSIGNED)
    try:
        incoming = map_event(webhook, _parsed(request.body), request.headers["webhook-id"])
    except Refusal as refusal:
        row.update(problem=f"{timezone.localtime():%-d %b %H:%M}: {refusal}")
        return refuse(400, str(refusal))
    with transaction.atomic():
        receipts = record_feedback(webhook.source, [incoming]) if incoming else []
        row.update(heard_at=timezone.now())
    return JsonResponse({"id": receipts[0].message_id if receipts else None}, status=202)


def _parsed(body: bytes) -> object:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise Refusal("The body is not JSON, or is nested too deeply.") from None


def refuse(status: int, reason: str) -> HttpResponse:
    return JsonResponse({"detail": reason}, status=status)
