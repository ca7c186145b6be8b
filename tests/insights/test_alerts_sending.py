"""What reaches a mail server, a chat and a webhook, all on loopback. The texts are model-written."""

import email
import email.policy
import hmac
import json
import re
import socket
import threading
from base64 import b64decode, b64encode
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller
from django.db import connection
from django.utils import timezone

from core import outbox
from core.models import OutboxEntry
from feedback.incoming import Incoming
from feedback.models import Message, Source
from insights.alerts.sending import SENDERS, announce, queue_digests
from insights.models import Alert, Destination
from tests.helpers import receive
from topics.models import Membership, SubTopic

ADD = "/admin/insights/destination/add/"
MONDAY = datetime(2027, 3, 8, 9, tzinfo=UTC)
DAY = timedelta(days=1)


@pytest.fixture
def hook():
    """Answers with each of `statuses` in turn, and then with 200."""
    hook = SimpleNamespace(calls=[], statuses=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            hook.calls.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(hook.statuses.pop(0) if hook.statuses else 200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        hook.url = f"http://127.0.0.1:{server.server_port}/hooks/private-path"
        yield hook
        server.shutdown()


@pytest.fixture
def inbox(settings):
    inbox = SimpleNamespace(mails=[], answers=[])

    async def handle_DATA(server, session, envelope):
        if inbox.answers:
            return inbox.answers.pop(0)
        inbox.mails.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default)))
        return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = Controller(SimpleNamespace(handle_DATA=handle_DATA), hostname="127.0.0.1", port=port)
    server.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.EMAIL_CONFIGURED = "127.0.0.1", port, True
    yield inbox
    server.stop()


def raise_alert(name="Login fails", text="I cannot log in. Ring 020 7946 0958 or mail ana@example.com"):
    messages = receive(text)
    times = dict.fromkeys(["started_at", "raised_at", "updated_at"], timezone.now())
    subtopic = SubTopic.objects.create(name=name, floor=0, encoder="another")
    alert = Alert.objects.create(kind="spike", subtopic=subtopic, customers=15, expected=2, **times)
    alert.messages.set(messages)
    announce(alert)
    return alert


def send():
    OutboxEntry.objects.filter(status="pending").update(due_at=timezone.now())
    while outbox.deliver_next(SENDERS):
        pass


def test_an_email_arrives_once_after_an_outage_and_its_subject_stays_one_line_of_text(voc, inbox):
    Destination.objects.create(name="Leads", recipients="a@example.com, b@example.com")
    alert = raise_alert(name="Login\r\nBcc: x@example.com =?utf-8?q?=0A?=")
    inbox.answers.append("451 Try later")

    for _ in range(3):
        send()

    ((recipients, mail),) = inbox.mails
    assert recipients == ["a@example.com", "b@example.com"]
    assert mail["Subject"] == "[VoC] Spike: Login Bcc: x@example.com = ?utf-8?q?=0A?="
    body = mail.get_content()
    assert "15 customers" in body and "I cannot log in" in body and f"/alerts/{alert.pk}/" in body
    assert "7946" not in body and "ana@" not in body


def test_customers_words_cannot_mention_link_or_format_in_a_chat(voc, hook):
    Destination.objects.create(name="Chat", kind="chat", url=hook.url)
    alert = raise_alert("@channel <!here> *now*", "Login fails, see [this](x) or evil.shop or app://pay & `run` it")

    send()

    title, *lines, link = json.loads(hook.calls[0][1])["text"].splitlines()
    assert "Login fails" in lines[1]
    assert not re.search(r"[<>@*`\[\]&]|evil\.shop|://", title[1:-1] + "".join(lines))
    assert link == f"http://127.0.0.1:8000/alerts/{alert.pk}/"


def test_a_webhook_is_signed_with_the_secret_shown_once_and_a_retry_keeps_its_id(login, hook):
    admin = login("admin")
    shown = admin.post(ADD, {"name": "Pager", "kind": "webhook", "url": hook.url, "gets_alerts": "on"}).text
    secret = re.search(r"<pre>whsec_(.+?)</pre>", shown)[1]
    alert = raise_alert()
    hook.statuses.append(503)

    for _ in range(3):
        send()

    (first, _), (headers, body) = hook.calls
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert headers["webhook-signature"] == "v1," + b64encode(hmac.digest(b64decode(secret), signed, "sha256")).decode()
    assert headers["webhook-id"] == first["webhook-id"]
    event = json.loads(body)
    assert (event["type"], event["data"]["id"], event["data"]["customers"]) == ("alert.raised", alert.pk, 15)
    with connection.cursor() as cursor:
        cursor.execute("SELECT url, signing_secret FROM insights_destination")
        kept = (
            str(cursor.fetchall())
            + admin.get(f"/admin/insights/destination/{Destination.objects.get().pk}/change/").text
        )
    assert secret not in kept and "private-path" not in kept


def test_a_message_that_is_erased_before_the_alert_leaves_is_not_quoted(voc, hook):
    Destination.objects.create(name="Chat", kind="chat", url=hook.url)
    raise_alert()
    Message.objects.all().delete()

    send()

    assert b"15 customers" in hook.calls[0][1] and b"cannot log in" not in hook.calls[0][1]


def test_the_test_button_says_how_it_went(login, hook):
    url = f"/admin/insights/destination/{Destination.objects.create(name='Chat', kind='chat', url=hook.url).pk}/test/"
    hook.statuses.append(404)

    assert "does not know that address (HTTP 404)" in login("admin").post(url, follow=True).text
    assert "A test was sent to Chat." in login("admin").post(url, follow=True).text
    assert login("admin").get(url).status_code == 405
    assert login("analyst").post(url).status_code == 403
    assert login("analyst").get("/admin/insights/destination/").status_code == 403
    assert len(hook.calls) == 2


def test_an_admin_adds_a_chat_and_tests_it_in_the_browser(browse, hook):
    page = browse("admin", ADD)
    page.fill("#id_name", "Support")
    page.select_option("#id_kind", "chat")
    page.fill("#id_url", hook.url)
    page.click("[name=_save]")

    page.get_by_role("button", name="Send a test").click()

    page.get_by_text("A test was sent to Support.").wait_for()
    assert b"This destination works." in hook.calls[0][1]


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"kind": "email", "recipients": "a@example.com"}, "set VOC_EMAIL_URL"),
        ({"kind": "email", "recipients": "a@example.com, b"}, "Enter a valid email address"),
        ({"kind": "chat"}, "Enter the webhook"),
        ({"kind": "chat", "url": "hooks.example.com/1"}, "starts with https://"),
        ({"kind": "webhook", "url": "https://example.com/", "signing_secret": "whsec_"}, "followed by base64"),
    ],
)
def test_a_destination_that_cannot_work_is_refused_with_the_reason(login, settings, given, complaint):
    settings.EMAIL_CONFIGURED = False

    assert complaint in login("admin").post(ADD, {"name": "Team", **given}).text
    assert not Destination.objects.exists()


def test_the_digest_goes_once_a_week_and_leaves_out_the_sample(voc, hook):
    Destination.objects.create(name="Chat", kind="chat", url=hook.url)
    Destination.objects.create(name="Alerts only", kind="chat", url=hook.url, gets_digest=False)
    messages = receive(*(Incoming(text="I cannot log in", created_at=MONDAY - days * DAY) for days in (0, 1, 2, 7, 8)))
    messages += receive(Incoming(text="My bike is locked", created_at=MONDAY - DAY), source="sample")
    Source.objects.filter(name="sample").update(is_sample=True)
    subtopic = SubTopic.objects.create(name="Login", floor=0)
    Membership.objects.bulk_create(Membership(message=message, subtopic=subtopic) for message in messages)

    for days in (0, 0, 3, 6.9):
        queue_digests(MONDAY + days * DAY)
        send()

    ((_, body),) = hook.calls
    text = json.loads(body)["text"]
    assert "The week of 1 March 2027" in text and "Messages: 3 (the week before: 1)" in text
    assert "• Login: 3 (before: 1)" in text
    queue_digests(MONDAY + 7 * DAY)
    send()
    assert len(hook.calls) == 2
