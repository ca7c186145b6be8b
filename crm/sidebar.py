"""The agent's panel inside a CRM. The CRM vouches for the agent once; a token for that one ticket does the rest."""

import time
from datetime import timedelta
from typing import Any

from django.core import signing
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from assist.panel import apply_action, build_panel
from assist.results import results_of
from core.address import public_address
from core.errors import Refusal
from crm.models import Connection, Ticket
from crm.queueing import READ, queue, queue_writes
from crm.tickets import Viewer
from crm.vendor import MALFORMED
from crm.vendors import vendor_of
from feedback.intake import storable
from feedback.models import Message

TOKEN_LIFE = timedelta(hours=1)
PATIENCE_SECONDS = 30  # How long the panel waits for a ticket that VoC has not read yet.
LOOK_EVERY_SECONDS = 600
MAX_AGENT_LENGTH = 200


@csrf_exempt
@never_cache
@xframe_options_exempt
@require_http_methods(["GET", "POST"])
def sidebar(request: HttpRequest, pk: int) -> HttpResponse:
    connection = get_object_or_404(Connection, pk=pk)
    vendor = vendor_of(connection)
    try:
        viewer = vendor.viewer(request)
    except (*MALFORMED, Refusal):
        viewer = None
    if viewer is None:
        return _page(403, problem="VoC did not recognise this CRM. An admin can check the sidebar's set-up.")
    if not viewer.ticket_id:  # The CRM tells the page which ticket it is on, once the page has loaded.
        return HttpResponse(
            render_to_string("crm/frame.html", {"origin": connection.address, "script": f"crm/{vendor.name}.js"})
        )

    message = _message(connection, viewer)
    if message is None:
        queue(READ, pk, f"sidebar {time.time() // LOOK_EVERY_SECONDS}:{viewer.ticket_id}", ticket=viewer.ticket_id)
    claims = [viewer.ticket_id, storable(viewer.agent)[:MAX_AGENT_LENGTH], time.time()]
    path = reverse("crm-panel", args=[pk], query={"token": signing.dumps(claims, salt=connection.key("panel"))})
    if vendor.frames_sidebar:
        return redirect(path)
    return JsonResponse({"url": public_address() + path, **_findings(message)})


@csrf_exempt  # No cookie counts here, so there is nothing to forge.
@never_cache
@xframe_options_exempt
@require_http_methods(["GET", "POST"])
def panel(request: HttpRequest, pk: int) -> HttpResponse:
    connection = get_object_or_404(Connection, pk=pk)
    try:
        token = request.GET.get("token", "")
        ticket_id, agent, issued_at = signing.loads(token, salt=connection.key("panel"), max_age=TOKEN_LIFE)
    except signing.BadSignature:
        return _page(403, problem="This panel has expired. Reload the ticket to see it again.")
    message = _message(connection, Viewer(ticket_id, agent))
    if message is None:
        return _page(200, is_waiting=time.time() < issued_at + PATIENCE_SECONDS)
    problem = ""
    if request.method == "POST":
        try:
            apply_action(message, request.POST, rater=f"{agent or 'An agent'} in CRM {pk}")
        except Refusal as refusal:
            problem = str(refusal)
        else:
            queue_writes(Ticket.objects.filter(message=message))
            return redirect(request.get_full_path())
    shown = build_panel(results_of([message])[0], with_precedents=False)
    return _page(200, panel=shown, action_url=request.get_full_path(), problem=problem)


def _message(connection: Connection, viewer: Viewer) -> Message | None:
    messages = Message.objects.select_related("source")
    return messages.filter(ticket__connection=connection, ticket__external_id=viewer.ticket_id).first()


def _findings(message: Message | None) -> dict[str, Any]:
    """For an app that draws the result itself."""
    if message is None:
        return {"labels": {}, "subtopics": [], "suggestions": []}
    result = results_of([message])[0]
    return {"labels": result["labels"], "subtopics": result["subtopics"], "suggestions": result["suggestions"]}


def _page(status: int, **context: Any) -> HttpResponse:
    # Rendered without the request, so that it neither reads nor sets a cookie.
    return HttpResponse(render_to_string("crm/panel.html", {"csrf_token": "unused", **context}), status=status)
