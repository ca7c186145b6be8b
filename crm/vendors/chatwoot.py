import json
from datetime import UTC, datetime
from typing import Any

from django.http import HttpRequest

from core.http import is_recent
from crm.tickets import Change, Event, Note, Page, RemoteTicket, Viewer, as_text, checked_id
from crm.vendor import MAX_THREAD_PAGES, Setting, Vendor, event_about, is_hmac

INCOMING, OUTGOING, ACTIVITY = 0, 1, 2
MESSAGES_PER_PAGE = 100


class Chatwoot(Vendor):
    name = "chatwoot"
    title = "Chatwoot"
    settings = {
        "address": Setting("Address", "Such as https://app.chatwoot.com."),
        "account_id": Setting("Account id", "The number after /accounts/ in your dashboard's address."),
        "api_token": Setting("Access token", "From the profile of an administrator that you have made for VoC."),
        "webhook_secret": Setting("Webhook secret", "Chatwoot shows it once the webhook exists.", needed=False),
    }
    groups = "Ids of inboxes"
    webhook_steps = (
        "Under Settings, Integrations, Webhooks, add this address with the events Message created, Message updated,"
        " Conversation updated and Conversation status changed. Then enter its secret in the settings here."
    )
    sidebar_steps = "Under Settings, Integrations, Dashboard apps, add an app with this address."
    calls_per_minute = 600
    rating_scale = (1, 5)
    lists_deletions = False
    frames_sidebar = True

    @property
    def _api(self) -> str:
        return f"/api/v1/accounts/{self.connection.account_id}"

    def authorization(self, token: str) -> dict[str, str]:
        return {"api-access-token": token}  # Rails reads it as api_access_token, a spelling that nginx would drop.

    def is_authentic(self, request: HttpRequest) -> bool:
        timestamp = request.headers["X-Chatwoot-Timestamp"]
        signature = request.headers["X-Chatwoot-Signature"].removeprefix("sha256=")
        secret = self.connection.webhook_secret.reveal()
        signed = is_hmac(signature, secret, f"{timestamp}.".encode() + request.body, as_hex=True)
        return signed and is_recent(float(timestamp))

    def events(self, request: HttpRequest) -> list[Event]:
        event = json.loads(request.body)
        if event["event"] in ("message_created", "message_updated") and not event["private"]:
            return [event_about(event["conversation"]["id"], event)]
        if event["event"] in ("conversation_updated", "conversation_status_changed"):
            return [event_about(event["id"], event)]
        return []

    def viewer(self, request: HttpRequest) -> Viewer | None:
        # Chatwoot signs nothing here, so the agent's name is only their word.
        if not self.has_key("sidebar", request.GET["key"]):
            return None
        ticket_id = checked_id(request.GET["ticket"]) if "ticket" in request.GET else ""
        return Viewer(ticket_id, request.GET.get("agent", ""))

    def sidebar_values(self) -> dict[str, str]:
        return {"Address": f"{self.connection.public_url('crm-sidebar')}?key={self.connection.key('sidebar')}"}

    def check(self) -> None:
        self.call("GET", f"{self._api}/labels")

    def changes(self, since: datetime, cursor: str) -> Page:
        # The latest activity comes first, so what happens during the walk repeats a conversation and hides none.
        number = int(cursor or 1)
        found = self.call("GET", f"{self._api}/conversations", params={"status": "all", "page": number})
        rows = found["data"]["payload"]
        changed = [row for row in rows if row["last_activity_at"] >= int(since.timestamp())]
        has_more = rows and len(changed) == len(rows)
        return Page({str(row["id"]): _stamp(row) for row in changed}, str(number + 1) if has_more else "")

    def read(self, ticket_id: str) -> RemoteTicket | None:
        found = self.call("GET", f"{self._api}/conversations/{ticket_id}", optional=True)
        if found is None:
            return None
        contact = found["meta"]["sender"]
        ticket = RemoteTicket(
            id=ticket_id,
            stamp=_stamp(found),
            subject=as_text((found["additional_attributes"] or {}).get("mail_subject")),
            created_at=datetime.fromtimestamp(found["created_at"], UTC),
            status=found["status"],
            solved=found["status"] == "resolved",
            group=as_text(found["inbox_id"]),
            channel=as_text(found["meta"]["channel"]).removeprefix("Channel::").lower(),
            customer=as_text(contact["id"]),
            organisation=as_text((contact.get("additional_attributes") or {}).get("company_name")),
            tags=found["labels"],
            fields={name: as_text(value) for name, value in (found["custom_attributes"] or {}).items()},
        )
        for message in self._messages(ticket_id):
            _take_message(ticket, message)
        return ticket

    def _messages(self, ticket_id: str) -> list[dict[str, Any]]:
        messages: list[dict[str, Any]] = []
        for _ in range(MAX_THREAD_PAGES):
            after = messages[-1]["id"] if messages else 0
            page = self.call("GET", f"{self._api}/conversations/{ticket_id}/messages", params={"after": after})
            messages += page["payload"]
            if len(page["payload"]) < MESSAGES_PER_PAGE:
                break
        return messages

    def change(self, ticket: RemoteTicket, change: Change) -> None:
        # Both calls replace all that is there and take no condition, so each follows a read of its own.
        path = f"{self._api}/conversations/{ticket.id}"
        if change.has_tags:
            known = {label["title"] for label in self.call("GET", f"{self._api}/labels")["payload"]}
            for title in sorted(set(change.add) - known):
                self.call("POST", f"{self._api}/labels", json={"title": title, "show_on_sidebar": False})
            labels = self.call("GET", f"{path}/labels")["payload"]
            self.call("POST", f"{path}/labels", json={"labels": change.applied_to(labels)})
        if change.topic:
            name = self.connection.topic_field
            attributes = self.call("GET", path)["custom_attributes"] or {}
            if as_text(attributes.get(name)) == ticket.fields.get(name, ""):
                update = {"custom_attributes": {**attributes, name: change.topic}, "merge": True}
                self.call("POST", f"{path}/custom_attributes", json=update)

    def add_note(self, ticket: RemoteTicket, note: Note) -> None:
        message = {"content": note.text, "message_type": "outgoing", "private": True}
        self.call("POST", f"{self._api}/conversations/{ticket.id}/messages", json=message)


def _stamp(conversation: dict[str, Any]) -> str:
    latest = [message["id"] for message in conversation["messages"]]
    return f"{conversation['last_activity_at']} {conversation['status']} {latest}"


def _take_message(ticket: RemoteTicket, message: dict[str, Any]) -> None:
    text, attributes = as_text(message["content"]), message.get("content_attributes") or {}
    if message["private"]:
        ticket.private_notes.append(text)
    elif message["message_type"] == INCOMING and not attributes.get("deleted"):
        ticket.customer_posts.append(text)
    elif message["message_type"] == OUTGOING and (message.get("sender") or {}).get("type") == "user":
        ticket.agent_replies.append(text)
    elif message["message_type"] == ACTIVITY and ticket.solved:  # The API has no time of resolution but this line's.
        ticket.resolved_at = datetime.fromtimestamp(message["created_at"], UTC)
    elif message["content_type"] == "input_csat":
        ticket.rating = (attributes.get("submitted_values") or {}).get("csat_survey_response", {}).get("rating")
