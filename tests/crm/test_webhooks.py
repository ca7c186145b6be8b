"""The generic webhook, outgoing events, and what no vendor has of its own. The texts are model-written."""

import json
import re
import time
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from core import http
from core.models import OutboxEntry
from crawler.models import Article, HelpSite
from crm.announcing import announce
from crm.models import Connection, GenericWebhook, Subscription
from crm.reading import opening_words
from crm.teaching import linked_articles
from crm.tickets import MAX_NOTE_BYTES, Note
from feedback.incoming import Incoming
from feedback.models import Message
from feedback.sources import ensure_source
from intents.models import Label
from tests.crm.desk import CHARGED, LATE, Desk, wait, work
from tests.crm.test_chatwoot import FakeChatwoot
from tests.helpers import add_articles, as_csv, ingest, receive

MAPPING = {
    "name": "Desk",
    "text_path": "data.posts.0.body",
    "id_path": "data.number",
    "created_at_path": "data.opened",
    "rating_path": "data.stars",
    "solved_path": "data.state",
    "field_paths": "data.plan",
    "only_path": "data.posts.0.by",
    "only_values": "Customer, visitor",
}


def add(admin, model, form):
    """Returns the signing secret, which the next page shows."""
    return re.search(r"whsec_[^<\"]+", admin.post(f"/admin/crm/{model}/add/", form).text)[0]


def event(text=CHARGED, by="customer", **data):
    return json.dumps({"data": {"number": 7, "posts": [{"by": by, "body": text}], **data}}).encode()


@pytest.fixture
def post(login):
    secret = add(login("admin"), "genericwebhook", MAPPING)

    def signed(body, *, secret=secret, age=0, event_id="msg_1"):
        timestamp = str(int(time.time()) - age)
        signature = http.sign(secret, event_id, timestamp, body) if secret else ""
        headers = {"webhook-id": event_id, "webhook-timestamp": timestamp, "webhook-signature": signature}
        url = f"/crm/generic/{GenericWebhook.objects.get().pk}/"
        return Client(enforce_csrf_checks=True).post(url, body, "application/json", headers=headers)

    return signed


def test_a_generic_event_is_mapped_and_counts_once(post):
    first = post(event(opened=1772366400, state="open", plan="pro"))
    again = post(event(stars="4/5", state="closed"), event_id="msg_2")
    left_out = post(event("We are closed until Monday", by="bot"), event_id="msg_3")

    message = Message.objects.get()
    assert [answer.json()["id"] for answer in (first, again, left_out)] == [message.pk, message.pk, None]
    assert (message.source.name, message.external_id, message.text) == ("Desk", "7", CHARGED)
    assert (message.rating, message.solved, message.fields) == (4, True, {"data.plan": "pro"})
    assert message.created_at.isoformat() == "2026-03-01T12:00:00+00:00"


def test_without_an_id_a_repeated_generic_delivery_is_known_by_its_own(post):
    GenericWebhook.objects.update(id_path="")

    for event_id in ("msg_1", "msg_1", "msg_2"):
        post(event(), event_id=event_id)

    assert Message.objects.count() == 2


def test_a_generic_event_that_is_unsigned_or_does_not_fit_is_refused_with_the_cause(post, login):
    unsigned = [post(event(), secret=""), post(event(), secret=http.new_signing_secret()), post(event(), age=400)]
    assert [answer.status_code for answer in unsigned] == [401] * 3

    for body, cause in [
        (b"text=hello", "not JSON"),
        (b"[" * 10**5, "nested too deeply"),
        (event(None), "no text at data.posts.0.body"),
        (event({"html": CHARGED}), "an object at data.posts.0.body"),
        (event("a" * 1_000_001), "over the limit"),
        (event(opened="03/04/2026"), "data.opened is not a clear date"),
        (event(stars="many"), "data.stars is not a rating"),
    ]:
        answer = post(body)
        assert answer.status_code == 400
        assert cause in answer.json()["detail"]
    assert not Message.objects.exists()
    assert "data.stars is not a rating" in login("admin").get("/admin/crm/genericwebhook/").text


def subscribe(admin, receiver, *labels):
    chosen = Label.objects.filter(name__in=labels).values_list("pk", flat=True)
    return add(admin, "subscription", {"name": "Sales", "url": receiver.url, "active": "on", "labels": list(chosen)})


def arrive(*texts, age=timedelta()):
    return receive(*(Incoming(text=text, created_at=timezone.now() - age) for text in texts))


def test_an_outgoing_event_is_signed_filtered_by_label_and_keeps_its_id_through_a_failure(trained, login, receiver):
    secret = subscribe(login("admin"), receiver, "billing")
    receiver.answers.append((503, b""))

    wanted, _ = arrive(CHARGED, LATE)
    arrive(CHARGED, age=timedelta(days=2))
    ingest(as_csv(["text", "created_at"], [(CHARGED, timezone.now().isoformat())]), name="today.csv")
    announce([wanted.pk])
    work()
    wait()
    work()

    failed, delivered = receiver.calls
    assert failed.headers["webhook-id"] == delivered.headers["webhook-id"]
    assert http.is_signed(secret, delivered.headers, delivered.body)
    assert (delivered.json["type"], delivered.json["data"]["id"]) == ("message.classified", wanted.pk)
    assert delivered.json["data"]["labels"]["topic"][0]["label"] == "billing"


def test_deleting_the_only_chosen_label_does_not_send_everything(trained, login, receiver):
    subscribe(login("admin"), receiver, "billing")
    Label.objects.filter(name="billing").delete()

    arrive(LATE)

    assert not OutboxEntry.objects.exists()


def test_a_receiver_that_is_gone_is_switched_off(login, receiver):
    admin = login("admin")
    subscribe(admin, receiver)
    test = {"action": "send_test", "_selected_action": Subscription.objects.get().pk}
    assert "took the test event" in admin.post("/admin/crm/subscription/", test, follow=True).text
    receiver.answers.append((410, b""))

    arrive(CHARGED, LATE)
    work()

    assert (len(receiver.calls), Subscription.objects.get().active) == (2, False)


def test_announcing_costs_one_query_while_nothing_is_connected(voc, django_assert_num_queries):
    with django_assert_num_queries(1):
        announce([1, 2, 3])


def test_only_admins_see_a_connection_and_nobody_sees_its_secrets(login):
    with FakeChatwoot() as crm:
        desk = Desk(crm, login("admin"))
        desk.configure(api_token="", webhook_secret="")
        settings = f"/admin/crm/connection/{desk.connection.pk}/change/"

        for path in (desk.page, settings, "/admin/crm/connection/", "/admin/crm/connection/add/"):
            assert "access-token" not in desk.admin.get(path).text
            assert (login("analyst").get(path).status_code, Client().get(path).status_code) == (403, 302)
        assert "may read its tickets" in desk.press("test")


def test_the_sample_companys_topics_and_articles_never_reach_a_ticket(trained, login):
    Label.objects.filter(name="billing").update(from_sample=True)
    sample_site = HelpSite.objects.create(url="https://help.example.com/", is_sample=True)
    Article.objects.filter(key="double-charge").update(site=sample_site)
    with FakeChatwoot() as crm:
        desk = Desk(crm, login("admin"))
        desk.press("write")
        sampled, own = crm.open(CHARGED), crm.open(LATE)

        desk.settle()

    assert (sampled.tags, sampled.fields, sampled.notes) == ([], {}, [])
    assert (own.tags, len(own.notes)) == (["voc_topic_delivery"], 1)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"name": "shop"}, "A source has this name already"),
        ({"address": "acme.example"}, "starts with http"),
        ({"topic_field": "Topic", "category_field": "topic"}, "cannot serve for anything else"),
        ({"topic_tags": "billing, voc_topic_billing"}, "teach it nothing"),
        ({"extra_fields": "Id FROM User WHERE Name='a'"}, "names or ids"),
    ],
)
def test_settings_that_would_do_harm_are_refused(login, receiver, change, problem):
    ensure_source("shop")
    form = {"name": "Support", "address": receiver.url, "calls_per_minute": 60, **change}

    assert problem in login("admin").post("/admin/crm/connection/add/?vendor=salesforce", form).text
    assert not Connection.objects.exists()


@pytest.mark.parametrize(
    ("subject", "posts", "text"),
    [
        ("", ["Hi", "👍"], "Hi"),
        ("", ["Hi", CHARGED, LATE], CHARGED),
        ("", ["I need help", CHARGED, LATE], f"I need help\n{CHARGED}"),
        ("Charged twice in May", ["Please refund", LATE], "Please refund"),
    ],
)
def test_a_tickets_text_is_its_first_words_of_substance(subject, posts, text):
    assert opening_words(subject, posts) == text


def test_links_in_replies_count_only_if_they_are_articles(voc):
    add_articles([("hc/en/articles/12-refunds", "Refunds", "We refund in five days.")])
    reply = """<a href="https://help.example.com/hc/en/articles/12?a=1&amp;b=2">Refunds</a>,
        [not crawled yet](https://help.example.com/hc/en/articles/123-returns?key=private),
        https://shop.example/orders/81?key=private."""

    assert linked_articles([reply]) == (
        "hc/en/articles/12-refunds",
        "https://help.example.com/hc/en/articles/123-returns",
    )


def test_an_articles_title_stays_text_in_a_note_of_limited_size():
    title = "<b>{{ticket.requester.email}}</b> & [@all](mention://team/1/all)"
    note = Note([(title, 'https://help.example.com/"{{a}}'), *[("Long", "https://help.example.com/" + "é" * 900)] * 2])

    assert not re.search(r"[{}\[\]<>\"]", note.text)
    assert set(re.findall(r"<(\w+)", note.html)) == {"p", "ul", "li", "a"}
    assert len(note.text.encode()) <= MAX_NOTE_BYTES
