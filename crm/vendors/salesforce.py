import json
from base64 import b64decode
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from django.http import HttpRequest, HttpResponse
from django.utils.http import http_date

from core.http import DeliveryError
from crm.models import listed
from crm.tickets import Change, Event, Note, Page, RemoteTicket, Viewer, as_list, as_moment, as_text, checked_id
from crm.vendor import MALFORMED, PAGE_SIZE, Setting, Vendor, event_about, is_hmac

if TYPE_CHECKING:
    from httpx import Response

API = "/services/data/v64.0"
OUTBOUND = "http://soap.sforce.com/2005/09/outbound"
ACKNOWLEDGEMENT = (
    '<?xml version="1.0" encoding="UTF-8"?><s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>'
    f'<notificationsResponse xmlns="{OUTBOUND}"><Ack>true</Ack></notificationsResponse></s:Body></s:Envelope>'
)
ID_LENGTH = 15  # The three further characters of a long id are a checksum.
QUOTA_WAIT_SECONDS = 900
READ = (
    "Id, IsDeleted, Subject, Description, Status, IsClosed, CreatedDate, ClosedDate, SystemModstamp, LastModifiedDate,"
    " Origin, OwnerId, ContactId, Account.Name"
)
# A comment's author can be of several kinds, and a query then reaches only the fields that they share.
THREAD = (
    "(SELECT CommentBody, IsPublished, IsDeleted, CreatedDate, CreatedBy.Profile.UserType FROM CaseComments"
    " ORDER BY CreatedDate LIMIT 200), "
    "(SELECT TextBody, HtmlBody, Incoming, Status, IsDeleted, CreatedDate, CreatedBy.UserType FROM EmailMessages"
    " ORDER BY CreatedDate LIMIT 50)"
)
AGENT = "Standard"
CUSTOMERS = ("CspLitePortal", "CustomerSuccess", "PowerCustomerSuccess", "PowerPartner", "SelfService", "Guest")
DRAFT = "5"


class Salesforce(Vendor):
    name = "salesforce"
    title = "Salesforce"
    settings = {
        "address": Setting("My Domain address", "Such as https://acme.my.salesforce.com."),
        "account_id": Setting("Organization id", "In Setup, under Company Information. It starts with 00D."),
        "client_id": Setting("Consumer key", "Of an External Client App with the client credentials flow."),
        "client_secret": Setting("Consumer secret"),
        "tags_field": Setting("Tags field", "An unrestricted multi-select picklist on Case, for tags.", needed=False),
        "rating_field": Setting("Satisfaction field", "A number field on Case, if you have one.", needed=False),
    }
    groups = "Ids of the queues or users that own cases"
    webhook_steps = (
        "In Setup, create an outbound message on Case with this endpoint and the field Id, and send it from a flow when"
        " a case is created or updated. The address holds a key, so keep it private."
    )
    sidebar_steps = (
        "Give the app a Canvas named VoC with this address and signed requests. Then deploy the package and add its"
        " Visualforce page to the case page."
    )
    calls_per_minute = 30  # The quota is daily, and starts at about 100,000.
    lists_deletions = True
    frames_sidebar = True
    token_path = "/services/oauth2/token"

    @property
    def takes_tags(self) -> bool:
        return bool(self.connection.tags_field)

    def webhook_url(self) -> str:
        return f"{super().webhook_url()}?key={self.connection.key('webhook')}"

    def is_authentic(self, request: HttpRequest) -> bool:
        return self.has_key("webhook", request.GET["key"])  # Outbound messages are not signed.

    def events(self, request: HttpRequest) -> list[Event]:
        from defusedxml import ElementTree

        try:
            envelope = ElementTree.fromstring(request.body, forbid_dtd=True)
        except ElementTree.ParseError as error:
            raise ValueError("not XML") from error
        if not self._is_ours(envelope.findtext(".//{*}OrganizationId")):
            return []  # A sandbox copies outbound messages with their address.
        events = []
        for notification in envelope.iterfind(".//{*}Notification"):
            case_id = notification.findtext("{*}sObject/{*}ParentId") or notification.findtext("{*}sObject/{*}Id")
            if case_id.startswith("500"):
                events.append(event_about(case_id, notification.findtext("{*}Id")))
        return events

    def acknowledgement(self) -> HttpResponse:
        return HttpResponse(ACKNOWLEDGEMENT, content_type="text/xml; charset=utf-8")

    def viewer(self, request: HttpRequest) -> Viewer | None:
        signature, _, encoded = request.POST.get("signed_request", "").partition(".")
        if not is_hmac(signature, self.connection.client_secret.reveal(), encoded.encode()):
            return None
        context = json.loads(b64decode(encoded))["context"]
        if not self._is_ours(context["organization"]["organizationId"]):
            return None
        return Viewer(checked_id(context["environment"]["record"]["Id"]), context["user"]["userName"])

    def sidebar_values(self) -> dict[str, str]:
        return {"Canvas address": self.connection.public_url("crm-sidebar")}

    def _is_ours(self, organization_id: str) -> bool:
        return organization_id[:ID_LENGTH] == self.connection.account_id[:ID_LENGTH]

    def is_in(self, ticket: RemoteTicket, groups: list[str]) -> bool:
        return ticket.group[:ID_LENGTH] in [group[:ID_LENGTH] for group in groups]

    def failure(self, response: "Response") -> DeliveryError:
        code = "PRECONDITION_FAILED" if response.status_code == 412 else ""
        with suppress(*MALFORMED):
            code = code or response.json()[0]["errorCode"]
        if code == "REQUEST_LIMIT_EXCEEDED":
            return DeliveryError("Salesforce's quota of calls is used up for now.", retry_after=QUOTA_WAIT_SECONDS)
        if code in ("PRECONDITION_FAILED", "UNABLE_TO_LOCK_ROW"):
            return DeliveryError("Someone else was changing the case.")
        if code and response.status_code == 400:
            advice = "check the fields' names in the settings, and that VoC's user may read and edit them"
            return DeliveryError(f"Salesforce answered {code[:60]}; {advice}.", permanent=True)
        return super().failure(response)

    def check(self) -> None:
        self._query(f"SELECT {self._columns()} FROM Case LIMIT 1")

    def changes(self, since: datetime, cursor: str) -> Page:
        # Paged by id, since Salesforce's own cursors expire while a page of cases is being read.
        after = f" AND Id > '{checked_id(cursor)}'" if cursor else ""
        changed = f"SystemModstamp >= {since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}{after}"
        rows = self._query(f"SELECT Id, SystemModstamp FROM Case WHERE {changed} ORDER BY Id LIMIT {PAGE_SIZE}")
        return Page(
            {row["Id"]: row["SystemModstamp"] for row in rows}, rows[-1]["Id"] if len(rows) == PAGE_SIZE else ""
        )

    def read(self, ticket_id: str) -> RemoteTicket | None:
        rows = self._query(f"SELECT {self._columns()} FROM Case WHERE Id = '{checked_id(ticket_id)}'")
        if not rows:  # Not the same as deleted, so nothing is erased.
            raise DeliveryError("Salesforce does not show this case to VoC's user.", permanent=True)
        found = rows[0]
        if found["IsDeleted"]:
            return None
        fields = {name: _value(found, name) for name in [*self.connection.read_fields, "LastModifiedDate"]}
        ticket = RemoteTicket(
            id=found["Id"],
            stamp=found["SystemModstamp"],
            subject=as_text(found["Subject"]),
            created_at=datetime.fromisoformat(found["CreatedDate"]),
            status=as_text(found["Status"]),
            solved=found["IsClosed"],
            resolved_at=as_moment(found["ClosedDate"]),
            group=found["OwnerId"],
            channel=as_text(found["Origin"]).lower(),
            customer=as_text(found["ContactId"]),
            organisation=_value(found, "Account.Name"),
            tags=as_list(fields.get(self.connection.tags_field)),
            fields=fields,
            customer_posts=[found["Description"]] if found["Description"] else [],
        )
        with suppress(ValueError):
            ticket.rating = float(fields.get(self.connection.rating_field, ""))
        posts = [post for name in ("CaseComments", "EmailMessages") if found[name] for post in found[name]["records"]]
        for post in sorted(posts, key=lambda post: post["CreatedDate"]):
            _take_post(ticket, post)
        return ticket

    def _columns(self) -> str:
        names = {name.lower(): name for name in [*self.connection.read_fields, *listed(READ)]}  # A repeat is an error.
        return ", ".join([*names.values(), THREAD])

    def _query(self, soql: str) -> list[dict[str, Any]]:
        page = self.call("GET", f"{API}/queryAll", params={"q": soql})  # Unlike query, it sees deleted cases.
        rows: list[dict[str, Any]] = page["records"]
        while not page["done"]:
            page = self.call("GET", f"{API}/queryAll/{page['nextRecordsUrl'].rpartition('/')[2]}")
            rows += page["records"]
        return rows

    def change(self, ticket: RemoteTicket, change: Change) -> None:
        update = {self.connection.topic_field: change.topic} if change.topic else {}
        if change.has_tags:
            update[self.connection.tags_field] = ";".join(change.applied_to(ticket.tags))
        headers = {
            "Sforce-Auto-Assign": "FALSE",  # Or else the assignment rules would take the case from its agent.
            "If-Unmodified-Since": http_date(datetime.fromisoformat(ticket.fields["LastModifiedDate"]).timestamp()),
        }
        self.call("PATCH", f"{API}/sobjects/Case/{ticket.id}", json=update, headers=headers)

    def add_note(self, ticket: RemoteTicket, note: Note) -> None:
        comment = {"ParentId": ticket.id, "CommentBody": note.text, "IsPublished": False}
        self.call("POST", f"{API}/sobjects/CaseComment", json=comment, headers={"Sforce-Auto-Assign": "FALSE"})


def _value(record: Any, path: str) -> str:
    """A query takes names in any case, and answers in Salesforce's own."""
    for step in path.lower().split("."):
        record = {name.lower(): value for name, value in (record or {}).items()}.get(step)
    return as_text(record)


def _take_post(ticket: RemoteTicket, post: dict[str, Any]) -> None:
    author = _value(post, "CreatedBy.UserType") or _value(post, "CreatedBy.Profile.UserType")
    text = as_text(post.get("CommentBody") or post.get("TextBody") or post.get("HtmlBody"))
    if post.get("IsPublished") is False:
        ticket.private_notes.append(text)
    elif post["IsDeleted"] or post.get("Status") == DRAFT:
        return
    elif post.get("Incoming", author in CUSTOMERS):
        ticket.customer_posts.append(text)
    elif author == AGENT:
        ticket.agent_replies.append(post.get("HtmlBody") or text)
