import json
import re
from datetime import datetime
from typing import Any
from urllib.parse import unquote

from django.http import HttpRequest
from django.utils import timezone

from core.address import public_address
from core.bulk import chunks
from core.http import is_recent
from crm.tickets import Change, Event, Note, Page, RemoteTicket, Viewer, as_list, as_moment, as_text, checked_id
from crm.vendor import MAX_THREAD_PAGES, PAGE_SIZE, Setting, Vendor, event_about, is_hmac

TICKETS = "/crm/v3/objects/tickets"
NOTES = "/crm/v3/objects/notes"
PROPERTIES = "/crm/v3/properties/tickets"
THREADS = "/conversations/v3/conversations/threads"
TICKET_TYPE = "0-5"
NOTE_TO_TICKET = 228
TAGS = "voc_tags"  # HubSpot has no call for tags, so VoC keeps a property with check boxes.
THREAD = "thread:"
MAX_THREADS = 3
READ = (
    "subject,content,createdate,closed_date,hs_lastmodifieddate,hs_pipeline,hs_pipeline_stage,source_type,"
    f"hs_last_csat_rating,hs_primary_company_name,hs_conversations_originating_thread_id,{TAGS}"
)
_SIGNED_DECODED = re.compile("%(?:3A|2F|3F|40|21|24|27|28|29|2A|2C|3B)", re.I)


class HubSpot(Vendor):
    name = "hubspot"
    title = "HubSpot"
    settings = {
        "address": Setting("API address", initial="https://api.hubapi.com"),
        "api_token": Setting("Access token", "Of the app. Save without it, and the next page has the app to upload."),
        "webhook_secret": Setting("Client secret", "Of the same app, on its Auth tab.", needed=False),
    }
    groups = "Ids of pipelines"
    webhook_steps = (
        "The sidebar's app also subscribes this address to new tickets, new messages, changes and deletions."
    )
    sidebar_steps = (
        "Unpack the app, run hs project upload in its folder, and install it. Enter its access token and client secret"
        " in the settings here, and add the VoC card to the ticket's sidebar."
    )
    calls_per_minute = 80  # The daily quota of 250,000 is the tighter limit.
    lists_deletions = False
    frames_sidebar = False

    def is_authentic(self, request: HttpRequest) -> bool:
        timestamp = request.headers["X-HubSpot-Request-Timestamp"]
        url = _SIGNED_DECODED.sub(lambda escape: unquote(escape[0]), public_address() + request.get_full_path())
        signed = f"{request.method}{url}".encode() + request.body + timestamp.encode()
        is_signed = is_hmac(request.headers["X-HubSpot-Signature-v3"], self.connection.webhook_secret.reveal(), signed)
        return is_signed and is_recent(float(timestamp) / 1000)

    def events(self, request: HttpRequest) -> list[Event]:
        events = []
        for row in json.loads(request.body):
            kind = row.get("subscriptionType") or row["eventType"]
            identity = [kind, *map(row.get, ("portalId", "objectId", "eventId", "occurredAt", "messageId"))]
            if kind.startswith("ticket.") or (kind.startswith("object.") and row.get("objectTypeId") == TICKET_TYPE):
                events.append(event_about(row["objectId"], identity))
            elif kind == "conversation.newMessage" and row.get("messageType") != "COMMENT":
                key, thread_id = event_about(row["objectId"], identity)
                events.append(Event(key, THREAD + thread_id))
        return events

    def viewer(self, request: HttpRequest) -> Viewer | None:
        if not self.is_authentic(request):
            return None
        return Viewer(checked_id(request.GET["ticket"]), request.GET.get("userEmail", ""))

    def check(self) -> None:
        self.call("GET", TICKETS, params={"limit": 1})

    def changes(self, since: datetime, cursor: str) -> Page:
        # Paged by id, since a search ends at 10,000 results however many there are.
        filters = [
            {"propertyName": "hs_lastmodifieddate", "operator": "GTE", "value": str(int(since.timestamp() * 1000))},
            {"propertyName": "hs_object_id", "operator": "GT", "value": cursor or "0"},
        ]
        search = {
            "filterGroups": [{"filters": filters}],
            "sorts": [{"propertyName": "hs_object_id", "direction": "ASCENDING"}],
            "properties": ["hs_lastmodifieddate"],
            "limit": PAGE_SIZE,
        }
        page = self.call("POST", f"{TICKETS}/search", json=search)
        stamps = {row["id"]: row["properties"]["hs_lastmodifieddate"] for row in page["results"]}
        return Page(stamps, page["results"][-1]["id"] if stamps and _next(page) else "")

    def ticket_id(self, about: str) -> str | None:
        if not about.startswith(THREAD):
            return about
        path = f"{THREADS}/{about.removeprefix(THREAD)}"
        thread = self.call("GET", path, params={"association": "TICKET"}, optional=True) or {}
        return as_text((thread.get("threadAssociations") or {}).get("associatedTicketId")) or None

    def read(self, ticket_id: str) -> RemoteTicket | None:
        params = {"properties": ",".join([READ, *self.connection.read_fields]), "associations": "contacts"}
        answer = self.call("GET", f"{TICKETS}/{ticket_id}", params=params, optional=True)
        if answer is None or answer["id"] != ticket_id:  # A merged ticket answers as the one that it became.
            return None
        found = {name: as_text(value) for name, value in answer["properties"].items()}
        ticket = RemoteTicket(
            id=ticket_id,
            stamp=found["hs_lastmodifieddate"],
            subject=found.get("subject", ""),
            created_at=datetime.fromisoformat(found["createdate"]),
            status=found.get("hs_pipeline_stage", ""),
            solved=bool(found.get("closed_date")),
            resolved_at=as_moment(found.get("closed_date")),
            rating=float(rating) if (rating := found.get("hs_last_csat_rating", "")).isdecimal() else None,
            group=found.get("hs_pipeline", ""),
            channel=found.get("source_type", "").lower(),
            customer=next(iter(_associated(answer, "contacts")), ""),
            organisation=found.get("hs_primary_company_name", ""),
            tags=as_list(found.get(TAGS)),
            fields=found,
        )
        # A ticket that began as a conversation is described by its first line, which may be a bot's.
        if found.get("content") and not found.get("hs_conversations_originating_thread_id"):
            ticket.customer_posts.append(found["content"])
        for message in sorted(self._messages(ticket_id), key=lambda message: message["createdAt"]):
            if message["direction"] == "INCOMING":
                ticket.customer_posts.append(as_text(message.get("text")))
            elif message["createdBy"].startswith("A-"):  # An agent, and not a bot or an integration.
                ticket.agent_replies.append(as_text(message.get("richText") or message.get("text")))
        return ticket

    def _messages(self, ticket_id: str) -> list[dict[str, Any]]:
        messages = []
        threads = self.call("GET", THREADS, params={"associatedTicketId": ticket_id})["results"]
        for thread in threads[:MAX_THREADS]:
            params: dict[str, Any] = {"limit": PAGE_SIZE, "sort": "createdAt"}
            for _ in range(MAX_THREAD_PAGES):
                page = self.call("GET", f"{THREADS}/{thread['id']}/messages", params=params)
                messages += [message for message in page["results"] if message["type"] == "MESSAGE"]
                if not _next(page):
                    break
                params["after"] = _next(page)
        return messages

    def private_notes(self, ticket: RemoteTicket) -> list[str]:
        ids = _associated(self.call("GET", f"{TICKETS}/{ticket.id}", params={"associations": "notes"}), "notes")
        notes = []
        for chunk in chunks(ids, PAGE_SIZE):
            wanted = {"properties": ["hs_note_body"], "inputs": [{"id": note_id} for note_id in chunk]}
            notes += self.call("POST", f"{NOTES}/batch/read", json=wanted)["results"]
        return [as_text(note["properties"]["hs_note_body"]) for note in notes]

    def change(self, ticket: RemoteTicket, change: Change) -> None:
        properties = {self.connection.topic_field: change.topic} if change.topic else {}
        if change.add:
            self._offer_tags(change.add)
        if change.remove:
            properties[TAGS] = ";".join(change.applied_to(ticket.tags))
        elif change.add:
            properties[TAGS] = ";" + ";".join(change.add)  # A leading semicolon appends.
        self.call("PATCH", f"{TICKETS}/{ticket.id}", json={"properties": properties})

    def _offer_tags(self, tags: list[str]) -> None:
        """A property takes only values that are among its options."""
        defined = self.call("GET", f"{PROPERTIES}/{TAGS}", optional=True)
        options = defined["options"] if defined else []
        known = {option["value"] for option in options}
        added = [{"label": tag, "value": tag, "hidden": False} for tag in tags if tag not in known]
        if defined is None:
            shape = {"type": "enumeration", "fieldType": "checkbox", "groupName": "ticketinformation"}
            self.call("POST", PROPERTIES, json={"name": TAGS, "label": "VoC tags", "options": added, **shape})
        elif added:
            self.call("PATCH", f"{PROPERTIES}/{TAGS}", json={"options": options + added})

    def add_note(self, ticket: RemoteTicket, note: Note) -> None:
        kind = {"associationCategory": "HUBSPOT_DEFINED", "associationTypeId": NOTE_TO_TICKET}
        properties = {"hs_timestamp": str(int(timezone.now().timestamp() * 1000)), "hs_note_body": note.html}
        associations = [{"to": {"id": ticket.id}, "types": [kind]}]
        self.call("POST", NOTES, json={"properties": properties, "associations": associations})


def _next(page: dict[str, Any]) -> str:
    return as_text(((page.get("paging") or {}).get("next") or {}).get("after"))


def _associated(record: dict[str, Any], kind: str) -> list[str]:
    return [row["id"] for row in (record.get("associations") or {}).get(kind, {}).get("results", [])]
