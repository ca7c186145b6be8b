import json
from urllib.parse import urlsplit

from django.utils.html import urlize

from crm.models import Connection
from crm.vendors.hubspot import HubSpot
from tests.crm.contract import Contract, app_files, set_clock, stale_and_wrong
from tests.crm.desk import CHARGED
from tests.crm.fake import SECRET, Delivery, FakeCrm, now, route, signature

TICKETS = "/crm/v3/objects/tickets"
THREADS = "/conversations/v3/conversations/threads"
NOT_FOUND = 404, {"status": "error", "category": "OBJECT_NOT_FOUND"}
INVALID = 400, {"status": "error", "category": "VALIDATION_ERROR"}
ACTORS = {"customer": "V-55", "agent": "A-9", "bot": "S-hubspot"}
THREAD_OFFSET = 5000
EVENTS = {"created": "object.creation", "changed": "object.propertyChange", "deleted": "object.deletion"}


def iso(moment):
    return moment and f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def milliseconds(moment):
    return int(moment.timestamp() * 1000)


class FakeHubSpot(FakeCrm):
    name = "hubspot"
    settings = {"api_token": "pat-token", "webhook_secret": SECRET}
    good_rating = 2
    throttled = (429, {"status": "error", "errorType": "RATE_LIMIT", "policyName": "TEN_SECONDLY_ROLLING"})
    forgeries = staticmethod(stale_and_wrong)
    has_threads = True

    def __init__(self):
        super().__init__()
        self.options = None  # Of the property voc_tags, once it exists.
        self.merged = {}

    def events_for(self, case, what):
        # The event's id is not unique.
        event = {"eventId": 100, "portalId": 4100, "occurredAt": milliseconds(case.updated_at), "attemptNumber": 0}
        if what != "posted":
            event.update(subscriptionType=EVENTS[what], objectTypeId="0-5", objectId=int(case.id))
        elif not case.posts[-1].private:
            event.update(subscriptionType="conversation.newMessage", objectId=int(case.id) + THREAD_OFFSET)
            event.update(messageId=str(case.posts[-1].id), messageType="MESSAGE")
        else:
            return []
        return [json.dumps([event]).encode()]

    def signed(self, url, body, secret=SECRET, at=None, method="POST"):
        timestamp = str(milliseconds(at or now()))
        signed = signature(secret, f"{method}{url.replace('%40', '@')}".encode() + body + timestamp.encode())
        return Delivery(url, body, {"X-HubSpot-Signature-v3": signed, "X-HubSpot-Request-Timestamp": timestamp})

    def accepts(self, answer):
        return answer.status_code == 200

    def open_sidebar(self, browser, vendor, case, genuine=True):
        url = (
            f"{vendor.connection.public_url('crm-sidebar')}?ticket={case.id}&userEmail=ana%40example.com&portalId=4100"
        )
        headers = self.signed(url if genuine else url.replace(case.id, "1"), b"", method="GET").headers
        return browser.get(f"{urlsplit(url).path}?{urlsplit(url).query}", headers=headers)

    def refusal(self, call):
        if call.headers.get("authorization") != "Bearer pat-token":
            return 401, {"status": "error", "category": "INVALID_AUTHENTICATION"}
        return None

    def shown(self, case, wanted):
        properties = {
            "subject": case.subject or None,
            "content": case.posts[0].text,
            "createdate": iso(case.created_at),
            "closed_date": iso(case.solved_at),
            "hs_lastmodifieddate": iso(case.updated_at),
            "hs_pipeline": case.group,
            "hs_pipeline_stage": "4" if case.solved_at else "1",
            "source_type": "CHAT" if self.has_threads else "FORM",
            "hs_last_csat_rating": "2" if case.satisfied else None,
            "hs_primary_company_name": case.organisation or None,
            "hs_conversations_originating_thread_id": str(int(case.id) + THREAD_OFFSET) if self.has_threads else None,
            "voc_tags": ";".join(case.tags) or None,
            **case.fields,
        }
        shown = {*wanted, "createdate", "hs_lastmodifieddate"}
        return {"id": case.id, "properties": {name: value for name, value in properties.items() if name in shown}}

    @route("GET", TICKETS)
    def tickets(self, call):
        return 200, {"results": [self.shown(case, []) for case in self.cases.values()][: int(call.query["limit"])]}

    @route("POST", f"{TICKETS}/search")
    def search(self, call):
        values = {"hs_lastmodifieddate": lambda c: milliseconds(c.updated_at), "hs_object_id": lambda c: int(c.id)}
        operators = {"GT": int.__gt__, "GTE": int.__ge__}
        cases = [case for case in self.cases.values() if not case.deleted]
        for rule in call.json["filterGroups"][0]["filters"]:
            holds, value = operators[rule["operator"]], values[rule["propertyName"]]
            cases = [case for case in cases if holds(value(case), int(rule["value"]))]
        [order] = call.json["sorts"]
        cases.sort(key=values[order["propertyName"]], reverse=order["direction"] == "DESCENDING")
        limit = call.json["limit"]
        paging = {"paging": {"next": {"after": str(limit)}}} if len(cases) > limit else {}
        results = [self.shown(case, call.json["properties"]) for case in cases[:limit]]
        return 200, {"total": len(cases), "results": results, **paging}

    @route("GET", rf"{TICKETS}/(\d+)")
    def ticket(self, call, case_id):
        if not (case := self.living(self.merged.get(case_id, case_id))):
            return NOT_FOUND
        linked = {"contacts": [55], "notes": [post.id for post in case.posts if post.private]}
        kind = call.query.get("associations")
        associations = {"associations": {kind: {"results": [{"id": str(n)} for n in linked[kind]]}}}
        shown = self.shown(case, call.query.get("properties", "").split(","))
        return 200, {**shown, **(associations if linked[kind] else {})}

    @route("GET", THREADS)
    def threads(self, call):
        thread = {"id": str(int(call.query["associatedTicketId"]) + THREAD_OFFSET)}
        return 200, {"results": [thread] if self.has_threads else []}

    @route("GET", rf"{THREADS}/(\d+)")
    def thread(self, call, thread_id):
        ticket = {"threadAssociations": {"associatedTicketId": str(int(thread_id) - THREAD_OFFSET)}}
        return 200, {"id": thread_id, **(ticket if call.query.get("association") == "TICKET" else {})}

    @route("GET", rf"{THREADS}/(\d+)/messages")
    def messages(self, call, thread_id):
        rows = [
            {
                "type": "MESSAGE",
                "createdAt": f"{post.at:%Y-%m-%dT%H:%M:%S}.{post.id:03}Z",
                "createdBy": ACTORS[post.author],
                "direction": "INCOMING" if post.author == "customer" else "OUTGOING",
                "text": post.text,
                "richText": urlize(post.text),
            }
            for post in reversed(self.cases[str(int(thread_id) - THREAD_OFFSET)].posts)
            if not post.private
        ]
        rows.append({"type": "THREAD_STATUS_CHANGE", "newStatus": "OPEN"})
        start = int(call.query.get("after", 0))
        end = start + int(call.query["limit"])
        return 200, {
            "results": rows[start:end],
            **({"paging": {"next": {"after": str(end)}}} if end < len(rows) else {}),
        }

    @route("GET", "/crm/v3/properties/tickets/voc_tags")
    def tags_property(self, call):
        return NOT_FOUND if self.options is None else (200, {"name": "voc_tags", "options": self.options})

    @route("POST", "/crm/v3/properties/tickets")
    def write_property(self, call):
        if self.options is not None or not call.json.keys() >= {"name", "label", "type", "fieldType", "groupName"}:
            return INVALID
        self.options = call.json["options"]
        return 201, call.json

    @route("PATCH", "/crm/v3/properties/tickets/voc_tags")
    def write_options(self, call):
        self.options = call.json["options"]
        return 200, call.json

    @route("PATCH", rf"{TICKETS}/(\d+)")
    def write_ticket(self, call, case_id):
        case, properties = self.cases[case_id], call.json["properties"]
        value = properties.pop("voc_tags", ";")
        tags = [tag for tag in value.split(";") if tag]
        if not set(tags) <= {*case.tags, *(option["value"] for option in self.options or [])}:
            return INVALID
        kept = case.tags if value.startswith(";") else []
        self.edit(case, tags=list(dict.fromkeys(kept + tags)), fields=case.fields | properties)
        return 200, self.shown(case, properties)

    @route("POST", "/crm/v3/objects/notes")
    def write_note(self, call):
        [association] = call.json["associations"]
        if association["types"][0]["associationTypeId"] != 228 or "hs_timestamp" not in call.json["properties"]:
            return INVALID
        self.post(self.cases[association["to"]["id"]], "agent", call.json["properties"]["hs_note_body"], private=True)
        return 201, {"id": "1"}

    @route("POST", "/crm/v3/objects/notes/batch/read")
    def notes(self, call):
        bodies = {str(post.id): post.text for case in self.cases.values() for post in case.posts}
        return 200, {"results": [{"properties": {"hs_note_body": bodies[row["id"]]}} for row in call.json["inputs"]]}


class TestHubSpot(Contract):
    fake = FakeHubSpot

    def test_a_ticket_from_a_form_is_its_description_and_counts_once_after_a_merge(self, desk, crm):
        crm.has_threads = False
        first, second = crm.open(CHARGED, subject="Invoice"), crm.open(CHARGED)
        desk.settle()

        crm.merged[second.id] = first.id
        crm.edit(second, deleted=True)
        desk.settle()

        assert [(message.subject, message.text) for message in desk.messages] == [("Invoice", CHARGED)]

    def test_the_app_names_this_install(self, desk, settings):
        settings.VOC_URL = "https://voc.example.com"

        files = app_files(desk)

        webhooks = files["src/app/webhooks/webhooks-hsmeta.json"]["config"]
        assert webhooks["settings"]["targetUrl"] == f"https://voc.example.com{desk.page}events/"
        assert files["src/app/app-hsmeta.json"]["config"]["permittedUrls"]["fetch"] == ["https://voc.example.com"]
        card = files["src" + files["src/app/cards/helpdesk-hsmeta.json"]["config"]["entrypoint"]]
        assert f"https://voc.example.com{desk.page}sidebar/" in card


def test_the_published_signature_vector_passes(rf, monkeypatch, settings):
    set_clock(monkeypatch, 1693657560)
    settings.VOC_URL = "https://www.example.com"
    headers = {
        "X-HubSpot-Signature-v3": "K36dawei4A+QBNolUOqo7s91KQDWQ5MXZ/QufNYuk/Y=",
        "X-HubSpot-Request-Timestamp": "1693657560000",
    }
    request = rf.post("/webhook_uri", "{'example_field':'example_value'}", "application/json", headers=headers)

    assert HubSpot(Connection(webhook_secret="yyyyyyyy-yyyy-yyyy-yyyy-yyyyyyyyyyyy")).is_authentic(request)
