import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.http import HttpRequest

from core.http import DeliveryError, is_recent
from crm.tickets import Change, Event, Note, Page, RemoteTicket, Viewer, as_moment, as_text, checked_id
from crm.vendor import MAX_THREAD_PAGES, PAGE_SIZE, Setting, Vendor, event_about, is_hmac

API = "/api/v2"
RATINGS = {"bad": 0.0, "good": 1.0}
STANDARD_FIELDS = ("type", "priority", "brand_id", "ticket_form_id", "group_id")


class Zendesk(Vendor):
    name = "zendesk"
    title = "Zendesk"
    settings = {
        "address": Setting("Address", "Such as https://acme.zendesk.com."),
        "client_id": Setting("OAuth client identifier", "Of a confidential OAuth client that an admin has created."),
        "client_secret": Setting("OAuth client secret"),
        "webhook_secret": Setting("Webhook signing secret", "Zendesk shows it once the webhook exists.", needed=False),
    }
    groups = "Ids of groups"
    webhook_steps = (
        "In Admin Center, under Apps and integrations, create a webhook with this address and subscribe it to the"
        " events ticket created, comment added, status changed, custom field changed and soft deleted. Then"
        " enter its signing secret in the settings here."
    )
    sidebar_steps = "Upload the app as a private app in Admin Center, and give it this key when you install it."
    calls_per_minute = 100
    rating_scale = (0, 1)
    lists_deletions = True
    frames_sidebar = False
    token_path = "/oauth/tokens"

    def token_request(self) -> dict[str, str]:
        return {**super().token_request(), "scope": "read write"}

    def is_authentic(self, request: HttpRequest) -> bool:
        timestamp = request.headers["X-Zendesk-Webhook-Signature-Timestamp"]
        signature = request.headers["X-Zendesk-Webhook-Signature"]
        signed = is_hmac(signature, self.connection.webhook_secret.reveal(), timestamp.encode() + request.body)
        return signed and is_recent(datetime.fromisoformat(timestamp).timestamp())

    def events(self, request: HttpRequest) -> list[Event]:
        event = json.loads(request.body)
        kind, _, ticket_id = event.get("subject", "").rpartition(":")
        return [event_about(ticket_id, event["id"])] if kind == "zen:ticket" else []

    def viewer(self, request: HttpRequest) -> Viewer | None:
        # Zendesk's proxy puts the key in, so an agent's browser never has it.
        if not self.has_key("sidebar", request.headers["Authorization"].removeprefix("Bearer ")):
            return None
        context = json.loads(request.body)
        return Viewer(checked_id(context["ticket"]), as_text(context["agent"]))

    def sidebar_values(self) -> dict[str, str]:
        return {"Key": self.connection.key("sidebar")}

    def check(self) -> None:
        if self.call("GET", f"{API}/users/me")["user"]["role"] != "admin":
            raise DeliveryError("Only an admin may list changed tickets; have one create the OAuth client.")

    def changes(self, since: datetime, cursor: str) -> Page:
        start = {"cursor": cursor} if cursor else {"start_time": int(since.timestamp())}
        page = self.call("GET", f"{API}/incremental/tickets/cursor", params={**start, "per_page": PAGE_SIZE})
        stamps = {str(ticket["id"]): _stamp(ticket) for ticket in page["tickets"]}
        return Page(stamps, "" if page["end_of_stream"] else page["after_cursor"])

    def read(self, ticket_id: str) -> RemoteTicket | None:
        path = f"{API}/tickets/{ticket_id}"
        answer = self.call("GET", path, params={"include": "metric_sets,organizations"}, optional=True)
        if answer is None or answer["ticket"]["status"] == "deleted":
            return None
        found = answer["ticket"]
        metrics = found.get("metric_set") or (answer.get("metric_sets") or [{}])[0]
        organisations = {row["id"]: row["name"] for row in answer.get("organizations", [])}
        fields = {name: as_text(found.get(name)) for name in STANDARD_FIELDS}
        fields.update({str(field["id"]): as_text(field["value"]) for field in found["custom_fields"]})
        ticket = RemoteTicket(
            id=ticket_id,
            stamp=_stamp(found),
            created_at=datetime.fromisoformat(found["created_at"]),
            status=found["status"],
            solved=found["status"] in ("solved", "closed"),
            resolved_at=as_moment(metrics.get("solved_at")),
            rating=RATINGS.get((found.get("satisfaction_rating") or {}).get("score", "")),
            group=as_text(found["group_id"]),
            channel=as_text(found["via"]["channel"]),
            customer=as_text(found["requester_id"]),
            organisation=organisations.get(found["organization_id"], ""),
            tags=found["tags"],
            fields=fields,
        )
        if found.get("from_messaging_channel"):  # Its subject is only "Conversation with" and a name.
            self._read_conversation(ticket)
        else:
            ticket.subject = as_text(found["subject"])
        self._read_comments(ticket)
        return ticket

    def _read_comments(self, ticket: RemoteTicket) -> None:
        for page in self._pages(f"{API}/tickets/{ticket.id}/comments", include="users"):
            roles = {user["id"]: user["role"] for user in page["users"]}
            for comment in page["comments"]:
                role = roles.get(comment["author_id"])
                if not comment["public"]:
                    ticket.private_notes.append(comment["body"])
                elif comment["via"]["channel"] in ("rule", "chat_transcript"):
                    continue  # A trigger's reply, or everyone's words in one.
                elif role == "end-user":
                    ticket.customer_posts.append(comment["body"])
                elif role:
                    ticket.agent_replies.append(comment["html_body"])

    def _read_conversation(self, ticket: RemoteTicket) -> None:
        posts = {"user": ticket.customer_posts, "end-user": ticket.customer_posts, "agent": ticket.agent_replies}
        for page in self._pages(f"{API}/tickets/{ticket.id}/conversation_log", sort="created_at"):
            for event in page["events"]:
                if event["type"] == "Messaging::ConversationMessage" and event["author"]["type"] in posts:
                    posts[event["author"]["type"]].append(as_text(event["content"].get("text")))

    def _pages(self, path: str, **params: str) -> Iterator[Any]:
        params["page[size]"] = str(PAGE_SIZE)
        for _ in range(MAX_THREAD_PAGES):
            page = self.call("GET", path, params=params)
            yield page
            if not page["meta"]["has_more"]:
                return
            params["page[after]"] = page["meta"]["after_cursor"]

    def change(self, ticket: RemoteTicket, change: Change) -> None:
        update: dict[str, Any] = {"safe_update": True, "updated_stamp": ticket.stamp.partition(" ")[0]}
        if change.has_tags:
            update["tags"] = change.applied_to(ticket.tags)
        if change.topic:
            if not self.connection.topic_field.isdecimal():
                raise DeliveryError("The topic field must be the number of a custom field.", permanent=True)
            update["custom_fields"] = [{"id": int(self.connection.topic_field), "value": change.topic}]
        self.call("PUT", f"{API}/tickets/{ticket.id}", json={"ticket": update})

    def add_note(self, ticket: RemoteTicket, note: Note) -> None:
        comment = {"html_body": note.html, "public": False}
        self.call("PUT", f"{API}/tickets/{ticket.id}", json={"ticket": {"comment": comment}})


def _stamp(ticket: dict[str, Any]) -> str:
    return f"{ticket['updated_at']} {ticket['status']}"  # A deletion need not move the time.
