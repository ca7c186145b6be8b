"""What must hold for every CRM. A vendor's test file subclasses `Contract` and names its fake."""

import io
import json
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from assist.models import ArticleLink
from core import outbox
from core.models import OutboxEntry
from crm.models import Connection, Ticket
from crm.polling import poll
from crm.queueing import WRITE
from crm.vendors import vendor_of
from intents.models import Annotation
from tests.crm.desk import BILLING_TAG, CHARGED, DELIVERY_TAG, LATE, Desk, send, wait, work
from tests.crm.fake import now
from tests.helpers import result_of
from workers.pipeline import process_batch
from workers.senders import SENDERS


def annotations(message):
    return sorted(Annotation.objects.filter(message=message).values_list("label__name", "origin"))


def until_a_write_waits(desk):
    desk.deliver()
    while outbox.deliver_next(SENDERS):
        pass
    process_batch()
    assert OutboxEntry.objects.filter(kind=WRITE, status="pending").exists()


class Contract:
    fake: type

    @pytest.fixture
    def crm(self):
        with self.fake() as crm:
            yield crm

    @pytest.fixture
    def preview(self, crm, trained, login):
        return Desk(crm, login("admin"))

    @pytest.fixture
    def desk(self, preview):
        Connection.objects.update(writing=Connection.Writing.ON)
        return preview

    def test_a_new_connection_shows_what_it_would_write_and_writes_once_switched_on(self, preview, crm):
        assert "may read its tickets" in preview.press("test")
        case = crm.open(CHARGED)
        preview.settle()

        page = preview.admin.get(preview.page).text
        assert BILLING_TAG in page
        assert "Charged twice" in page
        assert crm.writes == 0

        preview.press("write")
        preview.settle()
        assert (case.tags, case.fields[crm.topic_field]) == ([BILLING_TAG], "billing")
        [note] = case.notes
        assert "https://help.example.com/double-charge" in note
        assert [post.text for post in case.posts if not post.private] == [CHARGED]

    def test_a_wrong_missing_or_stale_signature_is_refused(self, desk, crm):
        crm.open(CHARGED)
        body = crm.events[0]
        entries = OutboxEntry.objects.count()

        forgeries = crm.forgeries(desk.signed, body)
        assert [send(forgery).status_code for forgery in forgeries] == [401] * len(forgeries)
        assert OutboxEntry.objects.count() == entries
        assert "A delivery was refused" in desk.admin.get(desk.page).text

        assert crm.accepts(send(desk.signed(body)))
        assert crm.calls == []  # The answer did not wait for the CRM.
        assert [send(desk.signed(junk)).status_code for junk in (b"", b"7", b"[7]", b"<a", b"[" * 10**5)] == [400] * 5

    def test_a_repeated_event_is_stored_counted_and_written_back_once(self, desk, crm):
        case = crm.open(CHARGED)
        delivery = desk.signed(crm.events[0])

        def send_from_a_thread(_):
            try:
                return send(delivery)
            finally:
                connection.close()

        answers = [send(delivery), send(delivery)]
        with ThreadPoolExecutor(2) as pool:
            answers += pool.map(send_from_a_thread, range(2))
        desk.settle()
        desk.settle(webhooks=False)

        assert all(map(crm.accepts, answers))
        assert desk.messages.count() == 1
        assert (case.tags, len(case.notes)) == ([BILLING_TAG], 1)

    def test_only_the_customers_first_words_of_substance_count(self, desk, crm):
        case = crm.open(("bot", "We are closed until Monday"))
        desk.settle()
        assert not desk.messages.exists()

        crm.post(case, "customer", "Hi")
        desk.settle()
        crm.post(case, "agent", "An internal remark on a late parcel", private=True)
        crm.post(case, "agent", "How can we help with your parcel?")
        crm.post(case, "customer", f"{CHARGED}: 4111 1111 1111 1111")
        crm.post(case, "customer", LATE)
        crm.events.reverse()
        desk.settle()

        [message] = desk.messages
        assert message.text.startswith(CHARGED)
        assert "4111 1111" not in message.text
        assert "parcel" not in message.text
        assert case.tags == [BILLING_TAG]
        assert "charged" not in json.dumps(list(OutboxEntry.objects.values_list("payload", "key", "error")))

    def test_our_own_writes_come_back_as_events_and_change_nothing(self, desk, crm):
        case = crm.open(CHARGED)
        desk.deliver()
        work()
        writes = crm.writes
        assert crm.events

        desk.settle()
        desk.settle(webhooks=False)

        [message] = desk.messages
        assert (crm.writes, len(case.notes), message.text) == (writes, 1, CHARGED)
        assert annotations(message) == []

    def test_a_tag_that_an_agent_adds_while_ours_waits_is_kept(self, desk, crm):
        case = crm.open(CHARGED, tags=["vip"], fields={crm.category_field: "kept"})
        until_a_write_waits(desk)

        crm.edit(case, tags=["vip", "urgent"])
        desk.settle()

        assert sorted(case.tags) == ["urgent", "vip", BILLING_TAG]
        assert case.fields[crm.category_field] == "kept"

    def test_a_tag_that_an_agent_adds_between_our_read_and_our_write_is_kept(self, desk, crm):
        case = crm.open(CHARGED, tags=["vip"])
        crm.before_write = lambda: crm.edit(case, tags=["vip", "urgent"])

        desk.settle()

        assert sorted(case.tags) == ["urgent", "vip", BILLING_TAG]

    def test_an_agents_choices_stand_and_their_topic_comes_back_as_a_label(self, desk, crm):
        case = crm.open(CHARGED, tags=["vip"])
        desk.settle()

        crm.edit(case, tags=["vip"])
        desk.press("write")
        desk.settle()
        assert case.tags == ["vip"]

        crm.edit(case, fields={crm.topic_field: "Delivery"})
        desk.settle()
        assert annotations(desk.messages.get()) == [("delivery", "correction")]
        assert (case.tags, case.fields[crm.topic_field]) == (["vip", DELIVERY_TAG], "Delivery")

        crm.edit(case, fields={crm.topic_field: "a typo"})
        desk.settle()
        assert annotations(desk.messages.get()) == []
        assert (case.tags, case.fields[crm.topic_field], len(case.notes)) == (["vip"], "a typo", 1)

    def test_backfilled_closed_day_old_and_left_out_tickets_are_not_touched(self, desk, crm):
        desk.configure(left_out="7, 8")
        crm.open(CHARGED, age=timedelta(hours=1))
        crm.open(CHARGED, group="8")
        closed_meanwhile = crm.open(CHARGED)
        until_a_write_waits(desk)
        crm.edit(closed_meanwhile, solved_at=now())
        desk.settle()

        Connection.objects.update(created_at=timezone.now() - timedelta(days=7))
        crm.open(CHARGED, age=timedelta(hours=25))
        desk.settle()

        assert (desk.messages.count(), crm.writes) == (3, 0)

    def test_pausing_holds_a_waiting_write_until_it_is_resumed(self, desk, crm):
        case = crm.open(CHARGED)
        until_a_write_waits(desk)

        desk.press("pause")
        desk.settle()
        assert crm.writes == 0

        desk.press("write")
        desk.settle()
        assert case.tags == [BILLING_TAG]

    def test_a_time_out_after_a_write_has_succeeded_doubles_nothing(self, desk, crm, monkeypatch):
        monkeypatch.setattr("core.http.TIMEOUT_SECONDS", 0.3)
        case = crm.open(CHARGED)
        crm.lose_write_answers = True

        desk.settle()

        assert OutboxEntry.objects.get(kind=WRITE).attempts >= 3
        assert (case.tags, len(case.notes)) == ([BILLING_TAG], 1)
        assert annotations(desk.messages.get()) == []

    def test_through_an_outage_and_a_dead_worker_every_ticket_ends_with_its_tag_and_one_note(self, desk, crm):
        cases = {crm.open(text).id: tag for text, tag in [(CHARGED, BILLING_TAG), (LATE, DELIVERY_TAG)] * 2}
        until_a_write_waits(desk)
        crm.trouble = lambda call: (503, b"<html>Down for maintenance</html>")
        work()
        assert "has a problem of its own (HTTP 503)" in desk.admin.get(desk.page).text

        def die_before_recording(entry):
            SENDERS[WRITE](entry)
            Ticket.objects.update(noted=False, tags_confirmed=[], value_seen="")
            raise SystemExit

        crm.trouble = None
        wait()
        with pytest.raises(SystemExit):
            outbox.deliver_next({WRITE: die_before_recording})
        OutboxEntry.objects.filter(status="sending").update(due_at=timezone.now())
        outbox.recover_abandoned()
        desk.settle()

        assert {c.id: (c.tags, len(c.notes)) for c in crm.cases.values()} == {i: ([t], 1) for i, t in cases.items()}

    def test_it_waits_when_throttled_and_keeps_to_its_share(self, desk, crm):
        cases = [crm.open(CHARGED) for _ in range(4)]
        desk.deliver()
        crm.trouble = lambda call: None if "oauth" in call.path else crm.throttled
        work()
        assert len([call for call in crm.calls if "oauth" not in call.path]) == 1
        assert OutboxEntry.objects.earliest("due_at").due_at > timezone.now() + timedelta(seconds=10)

        crm.trouble, crm.calls = None, []
        Connection.objects.update(calls_per_minute=2)
        wait()
        work()
        assert 0 < len(crm.calls) <= 4
        assert "to keep to 2 calls a minute" in desk.admin.get(desk.page).text

        Connection.objects.update(calls_per_minute=1_000_000, paid_off_at=0)
        desk.settle()
        assert [case.tags for case in cases] == [[BILLING_TAG]] * 4

    def test_wrong_credentials_are_named_and_the_work_is_done_once_they_are_mended(self, desk, crm):
        name = "client_secret" if "client_secret" in crm.settings else "api_token"
        desk.configure(**{name: "mistyped"})
        case = crm.open(CHARGED)
        desk.deliver()
        work()
        page = desk.press("test")
        assert re.search("did not accept the credentials|gave no access token", page)
        assert "mistyped" not in page

        desk.configure(**crm.settings)
        desk.settle()
        assert case.tags == [BILLING_TAG]

    def test_history_is_read_page_by_page_and_resumes_after_a_failure(self, desk, crm, monkeypatch):
        monkeypatch.setattr(f"crm.vendors.{crm.name}.PAGE_SIZE", 3, raising=False)
        crm.open(LATE, age=timedelta(days=400))
        wanted = [crm.open(f"{CHARGED}, number {n}", age=timedelta(days=2 + n)).id for n in range(7)]
        crm.trouble = lambda call: (502, b"") if len(crm.calls) in (6, 11, 12) else None

        desk.configure(history_from=timezone.localdate() - timedelta(days=30))
        desk.settle(webhooks=False)

        assert sorted(desk.messages.values_list("external_id", flat=True)) == wanted
        assert crm.writes == 0
        assert "Read from" in desk.admin.get(desk.page).text

    def test_history_brings_topics_links_and_facts(self, desk, crm):
        solved_at = now() - timedelta(days=1)
        reply = "See https://help.example.com/late-parcel#top, or log in at https://shop.example/reset?key=private."
        told = {"tags": ["shipping", "vip", BILLING_TAG], "fields": {crm.category_field: "Returns"}}
        facts = {"solved_at": solved_at, "satisfied": True, "organisation": "Acme"}
        case = crm.open(LATE, ("agent", reply), age=timedelta(days=2), **told, **facts)
        untrusted = crm.open(LATE, ("bot", reply), age=timedelta(days=20), **told)

        desk.configure(
            history_from=timezone.localdate() - timedelta(days=30),
            labels_from=timezone.localdate() - timedelta(days=10),
            topic_tags="Shipping",
            category_field=crm.category_field,
            extra_fields=crm.category_field,
        )
        desk.settle(webhooks=False)

        message = desk.messages.get(external_id=case.id)
        assert annotations(message) == [("Returns", "import"), ("shipping", "import")]
        assert annotations(desk.messages.get(external_id=untrusted.id)) == []
        assert list(ArticleLink.objects.values_list("message", "article")) == [(message.pk, "late-parcel")]
        assert (message.solved, message.resolved_at, message.rating) == (True, solved_at, crm.good_rating)
        assert message.created_at == case.created_at
        assert message.fields.items() >= {"organisation": "Acme", crm.category_field: "Returns"}.items()

        crm.edit(case, tags=[], solved_at=None)
        desk.settle(webhooks=False)
        message.refresh_from_db()
        assert (annotations(message), message.solved, message.resolved_at) == ([("Returns", "import")], False, None)

    def test_polling_alone_finds_new_tickets_and_mirrors_deletions(self, desk, crm):
        desk.settle(webhooks=False)  # The first page is empty.
        kept, deleted, erased = (crm.open(CHARGED) for _ in range(3))
        desk.settle(webhooks=False)
        assert kept.tags == [BILLING_TAG]

        desk.messages.filter(external_id=erased.id).delete()
        crm.post(erased, "customer", "Is there any news on this?")
        crm.edit(deleted, deleted=True)
        Ticket.objects.update(read_at=timezone.now() - timedelta(days=2))
        desk.settle(webhooks=False)

        assert [message.external_id for message in desk.messages] == [kept.id]

    def test_an_address_that_stops_knowing_anything_erases_nothing(self, desk, crm):
        case = crm.open(CHARGED)
        desk.settle()
        crm.post(case, "customer", "Is there any news on this?")
        crm.trouble = lambda call: (404, b"Not found")

        desk.settle()
        poll()
        work()

        assert desk.messages.count() == 1
        assert OutboxEntry.objects.filter(status="failed").exists()

    def test_the_sidebar_shows_and_corrects_one_ticket_without_cookies(self, desk, crm, monkeypatch):
        case, other = crm.open(CHARGED), crm.open("A private matter about my parcel")
        desk.settle()
        ArticleLink.objects.create(message=desk.messages.get(external_id=other.id), article="late-parcel")
        browser, vendor = Client(enforce_csrf_checks=True), vendor_of(desk.connection)

        assert crm.open_sidebar(browser, vendor, case, genuine=False).status_code == 403
        assert browser.get(f"{desk.page}sidebar/").status_code == 403
        opened = crm.open_sidebar(browser, vendor, case)
        url = opened["Location"] if opened.status_code == 302 else opened.json()["url"]
        panel = browser.get(url)
        assert "Charged twice" in panel.text
        assert "private matter" not in panel.text
        assert "X-Frame-Options" not in panel

        browser.post(url, {"label_set": "topic", "labels": ["delivery"]})
        desk.settle()
        assert result_of(desk.messages.get(external_id=case.id))["labels"]["topic"][0]["by"] == "person"
        assert (case.tags, case.fields[crm.topic_field]) == ([DELIVERY_TAG], "delivery")
        assert not browser.cookies

        assert browser.get(f"{url}x").status_code == 403
        with monkeypatch.context() as later:
            later.setattr("crm.sidebar.TOKEN_LIFE", timedelta())
            assert browser.get(url).status_code == 403
        desk.press("new_keys")
        assert browser.get(url).status_code == 403


class OAuthContract:
    def test_an_expired_token_is_renewed_once(self, desk, crm):
        crm.open(LATE)
        desk.settle()
        crm.tokens.clear()
        latecomer = vendor_of(desk.connection)  # A second worker, which still holds the old token.
        case = crm.open(CHARGED)

        desk.settle()
        latecomer.check()

        assert case.tags == [BILLING_TAG]
        assert len(crm.tokens) == 1

    def test_no_second_token_is_asked_for_while_a_worker_is_getting_one(self, desk, crm):
        Connection.objects.update(renewing_until=timezone.now().timestamp() + 30)

        assert "Another worker is renewing" in desk.press("test")
        assert crm.calls == []


def app_files(desk):
    with zipfile.ZipFile(io.BytesIO(desk.admin.get(f"{desk.page}app.zip").content)) as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    assert not re.search("__[A-Z_]+__", "".join(files.values()))
    return {name: json.loads(text) if name.endswith(".json") else text for name, text in files.items()}


def stale_and_wrong(signed, body):
    """For a CRM that signs with a time."""
    genuine = signed(body)
    return [
        signed(body, secret="another secret"),
        signed(body, secret=""),
        signed(body, at=now() - timedelta(minutes=6)),
        signed(body, at=now() + timedelta(minutes=6)),
        genuine._replace(body=body + b" "),
        genuine._replace(headers={}),
        genuine._replace(headers=dict.fromkeys(genuine.headers, "é")),
    ]


def set_clock(monkeypatch, moment):
    monkeypatch.setattr("core.http.time.time", lambda: moment)
