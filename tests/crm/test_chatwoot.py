import hmac
import json
import re

from crm.models import Connection
from crm.vendors.chatwoot import Chatwoot
from tests.crm.contract import Contract, set_clock, stale_and_wrong
from tests.crm.desk import BILLING_TAG, CHARGED
from tests.crm.fake import SECRET, Delivery, FakeCrm, now, route

API = "/api/v1/accounts/1"
NOT_FOUND = 404, {"error": "Resource could not be found"}
SENDERS = {"customer": "contact", "agent": "user", "bot": "agent_bot"}


class FakeChatwoot(FakeCrm):
    name = "chatwoot"
    settings = {"account_id": "1", "api_token": "access-token", "webhook_secret": SECRET}
    good_rating = 5
    throttled = (429, b"Retry later\n")
    forgeries = staticmethod(stale_and_wrong)
    page_size = 3  # CONVERSATION_RESULTS_PER_PAGE

    def __init__(self):
        super().__init__()
        self.labels = {"vip", "urgent", "shipping"}

    def events_for(self, case, what):
        if what == "deleted":
            return []
        if what == "changed":
            return [json.dumps({**self.shown(case), "event": "conversation_updated"}).encode()]
        events = [
            {
                **self.message(post),
                "event": "message_created",
                "message_type": "incoming" if post.author == "customer" else "outgoing",
                "conversation": self.shown(case),
            }
            for post in (case.posts if what == "created" else case.posts[-1:])
        ]
        return [json.dumps(event).encode() for event in events]

    def signed(self, url, body, secret=SECRET, at=None):
        timestamp = str(int((at or now()).timestamp()))
        digest = hmac.digest(secret.encode(), f"{timestamp}.".encode() + body, "sha256").hex()
        return Delivery(url, body, {"X-Chatwoot-Signature": f"sha256={digest}", "X-Chatwoot-Timestamp": timestamp})

    def accepts(self, answer):
        return answer.status_code == 200

    def open_sidebar(self, browser, vendor, case, genuine=True):
        address = vendor.sidebar_values()["Address"] + ("" if genuine else "0")
        return browser.get(f"{address}&ticket={case.id}&agent=ana@example.com")

    def refusal(self, call):
        # As behind nginx, which drops a header with underscores. Rack takes hyphens for them.
        if call.headers.get("api-access-token") != "access-token":
            return 401, {"error": "Invalid Access Token"}
        return None

    def message(self, post):
        return {
            "id": post.id,
            "content": post.text,
            "message_type": int(post.author != "customer"),
            "content_type": "text",
            "content_attributes": {},
            "private": post.private,
            "created_at": int(post.at.timestamp()),
            "sender": {"id": 55, "type": SENDERS[post.author]},
        }

    def shown(self, case):
        contact = {"id": 55, "additional_attributes": {"company_name": case.organisation}}
        return {
            "id": int(case.id),
            "inbox_id": int(case.group),
            "status": "resolved" if case.solved_at else "open",
            "labels": case.tags,
            "custom_attributes": case.fields,
            "additional_attributes": {"mail_subject": case.subject} if case.subject else {},
            "meta": {"sender": contact, "channel": "Channel::WebWidget"},
            "messages": [self.message(post) for post in case.posts[-1:]],
            "created_at": int(case.created_at.timestamp()),
            "last_activity_at": int(case.updated_at.timestamp()),
        }

    @route("GET", f"{API}/conversations")
    def conversations(self, call):
        rows = [self.shown(case) for case in self.cases.values() if not case.deleted]
        rows = [row for row in rows if call.query.get("status", "open") in ("all", row["status"])]
        rows.sort(key=lambda row: -row["last_activity_at"])
        start = (int(call.query.get("page", 1)) - 1) * self.page_size
        return 200, {"data": {"meta": {"all_count": len(rows)}, "payload": rows[start : start + self.page_size]}}

    @route("GET", rf"{API}/conversations/(\d+)")
    def conversation(self, call, case_id):
        return (200, self.shown(case)) if (case := self.living(case_id)) else NOT_FOUND

    @route("GET", rf"{API}/conversations/(\d+)/messages")
    def messages(self, call, case_id):
        case = self.cases[case_id]
        rows = [self.message(post) for post in case.posts]
        if case.solved_at:
            line = {"private": False, "content_type": "text", "created_at": int(case.solved_at.timestamp())}
            rows.append({**line, "id": 10**6, "message_type": 2, "content": "Conversation was marked resolved"})
            answer = {"submitted_values": {"csat_survey_response": {"rating": 5}}} if case.satisfied else {}
            survey = {"message_type": 3, "content_type": "input_csat", "content_attributes": answer, "content": None}
            rows.append({**line, "id": 10**6 + 1, **survey})
        if "after" in call.query:
            return 200, {"payload": [row for row in rows if row["id"] > int(call.query["after"])][:100]}
        return 200, {"payload": rows[-20:]}

    @route("GET", f"{API}/labels")
    def account_labels(self, call):
        return 200, {"payload": [{"title": title} for title in self.labels]}

    @route("POST", f"{API}/labels")
    def write_account_label(self, call):
        title = call.json["title"].lower()
        if title in self.labels or not re.fullmatch(r"[\w-]+", title):
            return 422, {"message": "Title is invalid"}
        self.labels.add(title)
        return 200, {"title": title}

    @route("GET", rf"{API}/conversations/(\d+)/labels")
    def conversation_labels(self, call, case_id):
        return 200, {"payload": self.cases[case_id].tags}

    @route("POST", rf"{API}/conversations/(\d+)/labels")
    def write_labels(self, call, case_id):
        self.edit(self.cases[case_id], tags=[title for title in call.json["labels"] if title in self.labels])
        return 200, {"payload": self.cases[case_id].tags}

    @route("POST", rf"{API}/conversations/(\d+)/custom_attributes")
    def write_attributes(self, call, case_id):
        self.edit(self.cases[case_id], fields=call.json["custom_attributes"])  # As the releases that ignore "merge".
        return 200, {"custom_attributes": self.cases[case_id].fields}

    @route("POST", rf"{API}/conversations/(\d+)/messages")
    def write_message(self, call, case_id):
        case = self.cases[case_id]
        self.post(case, "agent", call.json["content"], private=call.json.get("private", False))
        return 200, self.message(case.posts[-1])


class TestChatwoot(Contract):
    fake = FakeChatwoot

    def test_a_tag_that_an_agent_adds_between_our_read_and_our_write_is_kept(self, desk, crm):
        """Up to the last call: Chatwoot's own takes no condition, so a change during that one cannot be seen."""
        case = crm.open(CHARGED, tags=["vip"])
        crm.before_write = lambda: crm.edit(case, tags=["vip", "urgent"])  # While the account's label is being made.

        desk.settle()

        assert sorted(case.tags) == ["urgent", "vip", BILLING_TAG]

    def test_a_long_thread_is_one_message_and_our_note_is_found_on_its_second_page(self, desk, crm, monkeypatch):
        monkeypatch.setattr("core.http.TIMEOUT_SECONDS", 0.3)
        desk.configure(tagged_sets=[], topic_field="")
        case = crm.open(CHARGED, *["Is there any news on this?"] * 120)
        crm.events, crm.lose_write_answers = crm.events[:1], True

        desk.settle()

        assert ([message.text for message in desk.messages], len(case.notes)) == ([CHARGED], 1)


def test_the_signature_vector_passes(rf, monkeypatch):
    set_clock(monkeypatch, 1772366400)
    headers = {
        "X-Chatwoot-Signature": "sha256=28bac7e775ffe45c39f52739eae5ab54541db051e1b08b5eb888df9ee69b8bf3",
        "X-Chatwoot-Timestamp": "1772366400",
    }
    request = rf.post("/", '{"ticket":7}', "application/json", headers=headers)

    assert Chatwoot(Connection(webhook_secret="demo-secret")).is_authentic(request)
