import threading
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from core import http, outbox
from core.errors import Refusal
from core.http import DeliveryError
from core.models import OutboxEntry
from crm.models import Subscription
from tests.crm.fake import Receiver
from tests.helpers import receive


def drain(send):
    while outbox.deliver_next({"call": send}):
        pass


def failing(error):
    def send(entry):
        raise error

    return send


def seconds_until(entry):
    return round((OutboxEntry.objects.get(key=entry).due_at - timezone.now()).total_seconds() / 5) * 5


def test_an_entry_goes_with_its_transaction_and_a_repeated_key_adds_nothing(voc):
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        outbox.add("call", {"n": 0}, key="rolled back")
        raise ZeroDivisionError
    sent = []

    for n in (1, 2):
        outbox.add("call", {"n": n}, key="a")
        drain(sent.append)

    assert [entry.payload for entry in sent] == [{"n": 1}]


def test_an_entry_is_erased_with_its_message(voc):
    [message] = receive("Where is my order?")
    outbox.add("call", {}, key="a", message_id=message.pk)

    message.delete()

    assert not OutboxEntry.objects.exists()


def test_pauses_grow_until_it_fails_visibly_and_an_admin_can_try_again(login):
    outbox.add("call", {}, key="a")
    pauses = []
    for _ in range(3):
        drain(failing(DeliveryError("It is down.")))
        pauses.append(seconds_until("a"))
        OutboxEntry.objects.update(due_at=timezone.now())
    assert pauses == sorted(set(pauses))

    OutboxEntry.objects.update(queued_at=timezone.now() - outbox.PATIENCE)
    drain(failing(DeliveryError("It is down.")))
    assert "It is down." in login("admin").get("/admin/core/outboxentry/?status__exact=failed").text

    retry = {"action": "retry", "_selected_action": OutboxEntry.objects.get().pk}
    assert login("analyst").post("/admin/core/outboxentry/", retry).status_code == 403
    login("admin").post("/admin/core/outboxentry/", retry)
    drain(lambda entry: None)
    assert OutboxEntry.objects.values_list("status", "error").get() == ("delivered", "")


def test_a_destination_that_asks_for_a_pause_holds_up_only_its_own_entries(voc):
    for key in ("slow 1", "slow 2", "other 1"):
        outbox.add("call", {}, key=key, destination=key.split()[0])
    tried = []

    def send(entry):
        tried.append(entry.key)
        if entry.destination == "slow":
            raise DeliveryError("Too many calls.", retry_after=60)

    drain(send)

    assert tried == ["slow 1", "other 1"]
    assert seconds_until("slow 2") > 45


def test_a_destination_gets_one_call_at_a_time_and_a_dead_workers_entry_is_sent_again(voc):
    for key in "ab":
        outbox.add("call", {}, key=key)
    with pytest.raises(SystemExit):
        drain(failing(SystemExit()))
    sent = []

    outbox.recover_abandoned()
    drain(sent.append)
    assert sent == []

    OutboxEntry.objects.update(due_at=timezone.now() - timedelta(seconds=1))
    outbox.recover_abandoned()
    drain(sent.append)
    assert [entry.key for entry in sent] == ["a", "b"]


def test_workers_side_by_side_send_each_entry_once(voc):
    for n in range(30):
        outbox.add("call", {}, key=str(n), destination=str(n % 3))
    sent = []

    def worker():
        drain(sent.append)
        connection.close()

    workers = [threading.Thread(target=worker) for _ in range(4)]
    for thread in workers:
        thread.start()
    for thread in workers:
        thread.join()

    assert sorted(int(entry.key) for entry in sent) == list(range(30))


def test_an_unexpected_error_is_tried_again_and_its_words_are_not_kept(voc):
    outbox.add("call", {}, key="a")

    drain(failing(KeyError("a customer's words")))

    entry = OutboxEntry.objects.get()
    assert (entry.status, entry.error) == ("pending", "An unexpected KeyError stopped it; the log says where.")


@pytest.mark.parametrize(
    ("answer", "permanent", "retry_after"),
    [
        ((302, b"", {"Location": "/elsewhere"}), True, None),
        ((404, b"a customer's words"), True, None),
        ((429, b"", {"Retry-After": "7"}), False, 7),
        ((429, b"", {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), False, http.MAX_RETRY_AFTER_SECONDS),
        ((503, b"", {"Retry-After": "soon"}), False, None),
    ],
)
def test_a_failed_call_says_whether_to_try_again_and_names_only_the_host(answer, permanent, retry_after, caplog):
    with Receiver() as receiver, pytest.raises(DeliveryError) as raised:
        receiver.answers.append(answer)
        http.request("POST", f"{receiver.url}/secret")

    assert (raised.value.permanent, raised.value.retry_after, len(receiver.calls)) == (permanent, retry_after, 1)
    assert str(raised.value).startswith("127.0.0.1 ")
    assert "secret" not in str(raised.value) + caplog.text
    assert "words" not in str(raised.value)


def test_the_published_standard_webhooks_vector_passes_until_it_is_stale(monkeypatch):
    secret, body = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", b'{"test": 2432232314}'
    headers = {
        "webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
        "webhook-timestamp": "1614265330",
        "webhook-signature": "v1,b2xk v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
    }
    assert not http.is_signed(secret, headers, body)

    monkeypatch.setattr("core.http.time.time", lambda: 1614265330)
    assert http.is_signed(secret, headers, body)
    assert not http.is_signed(secret, headers, body + b" ")
    assert not http.is_signed("", headers, body)


def test_a_secret_is_encrypted_never_printed_and_says_so_when_the_key_has_changed(voc, settings):
    Subscription.objects.create(name="Sales", secret="open sesame")
    with connection.cursor() as cursor:
        cursor.execute("SELECT secret FROM crm_subscription")
        [stored] = cursor.fetchone()
    secret = Subscription.objects.get().secret

    assert secret.reveal() == "open sesame"
    assert "sesame" not in f"{stored} {secret} {secret!r}"
    settings.SECRET_KEY = "another key"
    with pytest.raises(Refusal, match="secret key has changed"):
        Subscription.objects.get().secret.reveal()
