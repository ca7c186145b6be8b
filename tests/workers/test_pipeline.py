import threading
import time
from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from assist import analysis
from assist.intake import record_feedback
from core import wake
from feedback import queue
from feedback.incoming import Incoming
from feedback.models import Embedding, Message
from feedback.sources import ensure_source
from intents.models import Prediction
from tests.helpers import ingest, receive, result_of, run, topics_file, work
from workers import pipeline, tasks


def store(*texts):
    receipts = record_feedback(ensure_source("shop"), [Incoming(text=text) for text in texts])
    return [receipt.message_id for receipt in receipts]


def let_leases_run_out():
    Message.objects.exclude(leased_until=None).update(leased_until=timezone.now() - timedelta(seconds=1))


@pytest.fixture
def woken(monkeypatch):
    names = []
    monkeypatch.setattr(wake, "_hand_over", names.append)
    return names


def test_texts_without_content_are_kept_and_marked_and_the_batch_goes_on(voc):
    texts = [
        "https://shop.example/orders/81",
        "4471",
        "👍",
        "Мой заказ так и не пришёл, верните деньги",
        "Where is it?",
    ]
    results = [result_of(message) for message in receive(*texts)]

    assert [result["text"] for result in results] == texts
    assert [result["status"] for result in results] == ["skipped"] * 4 + ["done"]
    assert [result.get("reason") for result in results] == ["no content"] * 3 + ["unsupported language", None]
    assert not any(labels for result in results[:4] for labels in result["labels"].values())


def test_a_live_message_goes_ahead_of_a_backlog(voc):
    store(*(f"Old question number {n}" for n in range(600)))
    (live,) = store("Where is my order?")
    pipeline.process_batch()
    assert list(Message.objects.filter(status="done").values_list("pk", flat=True)) == [live]


def test_two_workers_never_hold_the_same_message(voc):
    store(*(f"Old question number {n}" for n in range(queue.BATCH_SIZE + 5)))
    first, second = queue.claim(), queue.claim()
    assert (len(first.messages), len(second.messages), queue.claim()) == (queue.BATCH_SIZE, 5, None)
    assert not {message.id for message in first.messages} & {message.id for message in second.messages}


def test_the_sweep_finds_what_a_dead_worker_held(voc, woken):
    store("Where is my order?", "How much is it?")
    queue.claim()
    woken.clear()
    tasks.sweep()
    assert woken == []

    let_leases_run_out()
    tasks.sweep()
    assert woken == ["process_messages"]
    tasks.process_messages()
    assert (Message.objects.filter(status="done").count(), Embedding.objects.count()) == (2, 2)


def test_a_message_that_keeps_killing_its_worker_fails_alone(voc):
    killer, _ = store("This one brings the worker down", "Where is my order?")
    for _ in range(queue.MAX_ATTEMPTS):
        assert queue.claim().messages[0].id == killer
        let_leases_run_out()
    work()
    assert list(Message.objects.order_by("pk").values_list("status", flat=True)) == ["failed", "done"]


def test_an_error_fails_its_message_alone_and_logs_no_text(voc, monkeypatch, caplog):
    real_clean = analysis.clean

    def clean(subject, text, **options):
        if "secret" in text:
            raise ValueError(text)
        return real_clean(subject, text, **options)

    monkeypatch.setattr(analysis, "clean", clean)
    results = [result_of(message) for message in receive("Where is it?", "my secret plans", "How much is it?")]
    assert [result["status"] for result in results] == ["done", "failed", "done"]
    assert "ValueError" in results[1]["reason"]
    assert "secret" not in results[1]["reason"] + caplog.records[0].getMessage()


def test_a_fault_of_the_machine_fails_no_message(voc, monkeypatch):
    def out_of_memory(*_):
        raise MemoryError

    store("Where is my order?", "How much is it?")
    with monkeypatch.context() as broken:
        broken.setattr(analysis, "encode", out_of_memory)
        for _ in range(queue.MAX_ATTEMPTS + 1):
            with pytest.raises(MemoryError):
                pipeline.process_batch()
    work()
    assert Message.objects.filter(status="done").count() == 2


def test_a_full_disk_refuses_posts_by_name_and_costs_waiting_messages_no_attempt(api):
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite can be told that its disk is full.")
    batch = [{"text": f"Where is my order {number}? " * 20} for number in range(100)]
    api.post("/api/v1/feedback/", batch, "application/json")
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        cursor.execute(f"PRAGMA max_page_count = {cursor.execute('PRAGMA page_count').fetchone()[0] + 8}")

        refused = api.post("/api/v1/feedback/", batch, "application/json")
        with pytest.raises(OperationalError):
            pipeline.process_batch()

        cursor.execute("PRAGMA max_page_count = 1000000")
    assert (refused.status_code, refused.json()["detail"][:16]) == (503, "The disk is full")
    assert list(Message.objects.values_list("status", "attempts")) == [("pending", 0)] * 100
    assert pipeline.process_batch() == 100


def test_an_edit_during_processing_is_not_overwritten_by_the_old_texts_result(voc, monkeypatch):
    source = ensure_source("shop")
    record_feedback(source, [Incoming(external_id="1", text="How much does the yearly plan cost?")])
    real_claim = queue.claim

    def claim_then_edit(cost):
        batch = real_claim(cost)
        record_feedback(source, [Incoming(external_id="1", text="Wonderful service, best shop ever!")])
        return batch

    monkeypatch.setattr(queue, "claim", claim_then_edit)
    work()
    assert result_of(Message.objects.get())["labels"]["intent"][0]["label"] == "feedback"


def test_a_model_trained_during_a_batch_still_reaches_its_messages(voc, monkeypatch):
    ingest(topics_file(), label_set="topic")
    (message_id,) = store("My parcel is late")
    real_claim = queue.claim

    def claim_then_train(cost):
        batch = real_claim(cost)
        run("train", "topic")
        return batch

    monkeypatch.setattr(queue, "claim", claim_then_train)
    pipeline.process_batch()
    assert Prediction.objects.filter(message=message_id, label_set__name="topic").exists()


def test_a_slow_intake_is_processed_and_one_that_rolls_back_starts_nothing(voc, woken):
    stored = threading.Event()

    def slow_intake():
        with transaction.atomic():
            store("Where is my order?")
            stored.set()
            time.sleep(2)
        connection.close()

    sender = threading.Thread(target=slow_intake)
    sender.start()
    stored.wait()
    assert (woken, pipeline.process_batch()) == ([], 0)
    sender.join()
    with suppress(RuntimeError), transaction.atomic():
        store("Never committed")
        raise RuntimeError

    assert woken == ["process_messages"]
    work()
    assert list(Message.objects.values_list("text", "status")) == [("Where is my order?", "done")]


def test_a_slow_machine_takes_smaller_batches_and_a_quick_one_whole_ones(voc, monkeypatch):
    store(*["4471"] * 1200)
    pace = pipeline.Pace()

    def sizes(batch_seconds):
        monkeypatch.setattr(pipeline, "BATCH_SECONDS", batch_seconds)
        return [pace.process_batch() for _ in range(2)]

    assert (sizes(1e-6)[1], sizes(1e6)[1]) == (52, queue.BATCH_SIZE)
