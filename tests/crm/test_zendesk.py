import json
from uuid import uuid4

from django.utils.html import strip_tags, urlize

from crm.models import Connection
from crm.vendors.zendesk import Zendesk
from tests.crm.contract import Contract, OAuthContract, app_files, set_clock, stale_and_wrong
from tests.crm.desk import BILLING_TAG, CHARGED
from tests.crm.fake import SECRET, Delivery, FakeCrm, now, route, signature

AUTHORS = {"customer": 55, "agent": 9, "bot": -1}
USERS = [{"id": 55, "role": "end-user"}, {"id": 9, "role": "admin"}]
NOT_FOUND = 404, {"error": "RecordNotFound", "description": "Not found"}
EVENTS = {"created": "created", "posted": "comment_added", "changed": "tags_changed", "deleted": "soft_deleted"}


def iso(moment):
    return moment and f"{moment:%Y-%m-%dT%H:%M:%SZ}"


class FakeZendesk(FakeCrm):
    name = "zendesk"
    settings = {"client_id": "voc", "client_secret": "client secret", "webhook_secret": SECRET}
    topic_field, category_field = "3600", "3601"
    good_rating = 1
    throttled = (429, {"error": "APIRateLimitExceeded"}, {"Retry-After": "40"})
    forgeries = staticmethod(stale_and_wrong)
    messaging = False

    def events_for(self, case, what):
        event = {
            "type": f"zen:event-type:ticket.{EVENTS[what]}",
            "id": str(uuid4()),
            "subject": f"zen:ticket:{case.id}",
        }
        detail = {"id": case.id, "description": case.posts[0].text, "status": "OPEN", "tags": case.tags or None}
        return [json.dumps({**event, "account_id": 4100, "detail": detail}).encode()]

    def signed(self, url, body, secret=SECRET, at=None):
        timestamp = iso(at or now())
        signed = signature(secret, timestamp.encode() + body)
        return Delivery(
            url, body, {"X-Zendesk-Webhook-Signature": signed, "X-Zendesk-Webhook-Signature-Timestamp": timestamp}
        )

    def accepts(self, answer):
        return answer.status_code == 200

    def open_sidebar(self, browser, vendor, case, genuine=True):
        key = vendor.sidebar_values()["Key"] if genuine else "{{setting.key}}"
        context = {"ticket": int(case.id), "agent": "ana@example.com"}
        url = vendor.connection.public_url("crm-sidebar")
        return browser.post(url, context, "application/json", headers={"Authorization": f"Bearer {key}"})

    def refusal(self, call):
        token = call.headers.get("authorization", "").removeprefix("Bearer ")
        if call.path != "/oauth/tokens" and token not in self.tokens:
            return 401, {"error": "invalid_token"}
        return None

    @route("POST", "/oauth/tokens")
    def token(self, call):
        expected = {"grant_type": "client_credentials", "client_id": "voc", "client_secret": "client secret"}
        if not call.form.items() >= expected.items():
            return 401, {"error": "invalid_client"}
        return 200, {"access_token": self.issue_token(), "token_type": "bearer", "scope": call.form["scope"]}

    @route("GET", "/api/v2/users/me")
    def me(self, call):
        return 200, {"user": USERS[1]}

    def shown(self, case):
        return {
            "id": int(case.id),
            "subject": "Conversation with Ana" if self.messaging else case.subject or None,
            "status": "deleted" if case.deleted else "solved" if case.solved_at else "open",
            "created_at": iso(case.created_at),
            "updated_at": iso(case.updated_at),
            "tags": case.tags,
            "group_id": int(case.group),
            "requester_id": 55,
            "organization_id": 3 if case.organisation else None,
            "via": {"channel": "native_messaging" if self.messaging else "email"},
            "from_messaging_channel": self.messaging,
            "satisfaction_rating": {"score": "good" if case.satisfied else "unoffered"},
            "custom_fields": [{"id": int(name), "value": case.fields.get(name)} for name in ("3600", "3601")],
        }

    @route("GET", "/api/v2/incremental/tickets/cursor")
    def export(self, call):
        if "cursor" in call.query:
            after = tuple(json.loads(call.query["cursor"]))
        elif int(call.query["start_time"]) > now().timestamp() - 60:
            return 422, {"error": "InvalidValue", "description": "Too recent start_time"}
        else:
            after = (int(call.query["start_time"]), "")
        size = int(call.query.get("per_page", 1000))
        places = sorted(p for case in self.cases.values() if (p := (case.updated_at.timestamp(), case.id)) > after)
        page = places[:size]
        tickets = [self.shown(self.cases[case_id]) for _, case_id in page]
        cursor = json.dumps(page[-1]) if page else None
        return 200, {"tickets": tickets, "after_cursor": cursor, "end_of_stream": len(page) < size}

    @route("GET", r"/api/v2/tickets/(\d+)")
    def ticket(self, call, case_id):
        if not (case := self.living(case_id)):
            return NOT_FOUND
        sideloads = {
            "metric_sets": [{"ticket_id": int(case.id), "solved_at": iso(case.solved_at)}],
            "organizations": [{"id": 3, "name": case.organisation}] if case.organisation else [],
        }
        return 200, {"ticket": self.shown(case), **{name: sideloads[name] for name in call.query["include"].split(",")}}

    def paged(self, call, name, rows):
        start = int(call.query.get("page[after]", 0))
        end = start + min(100, int(call.query["page[size]"]))
        return {name: rows[start:end], "meta": {"has_more": end < len(rows), "after_cursor": str(end)}}

    @route("GET", r"/api/v2/tickets/(\d+)/comments")
    def comments(self, call, case_id):
        rows = [
            {
                "id": post.id,
                "author_id": AUTHORS[post.author],
                "public": not post.private,
                "body": strip_tags(post.text),
                "html_body": urlize(post.text),
                "via": {"channel": "rule" if post.author == "bot" else "web"},
            }
            for post in self.cases[case_id].posts
            if post.private or not self.messaging
        ]
        return 200, {**self.paged(call, "comments", rows), **({"users": USERS} if "include" in call.query else {})}

    @route("GET", r"/api/v2/tickets/(\d+)/conversation_log")
    def conversation_log(self, call, case_id):
        rows = [
            {
                "type": "Comment" if post.private else "Messaging::ConversationMessage",
                "author": {"type": post.author.replace("customer", "user")},
                "content": {"type": "html", "body": post.text} if post.private else {"type": "text", "text": post.text},
            }
            for post in self.cases[case_id].posts
        ]
        return 200, self.paged(call, "events", rows)

    @route("PUT", r"/api/v2/tickets/(\d+)")
    def write_ticket(self, call, case_id):
        case, update = self.cases[case_id], call.json["ticket"]
        if update.get("safe_update") and update["updated_stamp"] != iso(case.updated_at):
            return 409, {"error": "UpdateConflict"}
        if comment := update.get("comment"):
            self.post(case, "agent", comment["html_body"], private=not comment.get("public", True))
        fields = {str(field["id"]): field["value"] for field in update.get("custom_fields", [])}
        if fields or "tags" in update:
            self.edit(case, tags=update.get("tags", case.tags), fields=case.fields | fields)
        return 200, {"ticket": self.shown(case)}


class TestZendesk(Contract, OAuthContract):
    fake = FakeZendesk

    def test_a_messaging_ticket_is_read_from_its_conversation_log(self, desk, crm, monkeypatch):
        monkeypatch.setattr("crm.vendors.zendesk.PAGE_SIZE", 2)
        crm.messaging = True
        case = crm.open(("bot", "Have a question about a parcel?"), "Hi", CHARGED)

        desk.settle()

        assert [(message.subject, message.text) for message in desk.messages] == [("", CHARGED)]
        assert (case.tags, len(case.notes)) == ([BILLING_TAG], 1)

    def test_the_app_calls_this_install_with_a_key_that_it_does_not_contain(self, desk, settings):
        settings.VOC_URL = "https://voc.example.com"

        files = app_files(desk)

        assert files["manifest.json"]["domainWhitelist"] == ["voc.example.com"]
        page = files[files["manifest.json"]["location"]["support"]["ticket_sidebar"]["url"]]
        assert f"https://voc.example.com{desk.page}sidebar/" in page
        assert desk.connection.key("sidebar") not in str(files)


def test_the_signature_vector_passes(rf, monkeypatch):
    set_clock(monkeypatch, 1772366400)
    headers = {
        "X-Zendesk-Webhook-Signature": "TQNVtVyHu51MCGsI/fREEMGS2tGCILf/4j76Zhrq7OE=",
        "X-Zendesk-Webhook-Signature-Timestamp": "2026-03-01T12:00:00Z",
    }
    request = rf.post("/", '{"ticket":7}', "application/json", headers=headers)

    assert Zendesk(Connection(webhook_secret="dGhpc19zZWNyZXRfaXNfZm9yX3Rlc3Rpbmdfb25seQ==")).is_authentic(request)


def test_nothing_is_authentic_until_a_secret_has_been_entered(rf):
    with FakeZendesk() as crm:
        delivery = crm.signed("/", b"{}", secret="")

    assert not Zendesk(Connection()).is_authentic(rf.post("/", b"{}", "application/json", headers=delivery.headers))
