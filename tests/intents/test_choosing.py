"""Choosing and comparing kinds of model, on the pages."""

import re
import time

import pytest
from playwright.sync_api import expect

from core import jobs, progress
from core.models import Job
from feedback.incoming import Incoming
from intents.models import LabelSet
from intents.retraining import is_due
from tests.helpers import BILLING, DELIVERY, as_csv, ingest, receive, result_of, run, work


@pytest.fixture
def topic(voc):
    rows = [(f"{text} {end}", "billing") for text in BILLING for end in ("again", "today")]
    rows += [(f"{text} {end}", "delivery") for text in DELIVERY for end in ("again", "today")]
    ingest(as_csv(["text", "label"], rows), label_set="topic")
    run("train", "topic")
    return LabelSet.objects.get(name="topic")


def active(label_set):
    return label_set.versions.get(active=True)


def test_a_chosen_model_answers_and_later_trainings_keep_the_choice(topic, login):
    login("analyst").post(f"/labels/{topic.pk}/model/choose/", {"name": "svm", "epochs": 3})
    work()
    (message,) = receive("The courier has lost my parcel")
    assert (active(topic).kind, result_of(message)["labels"]["topic"][0]["label"]) == ("svm", "delivery")
    assert message.predictions.get(label_set=topic).model == active(topic)
    topic.refresh_from_db()
    assert (topic.chosen_model, is_due(topic)) == ({"name": "svm"}, False)

    receive(Incoming(text="Wrong tax on the invoice", labels=("billing",)), label_set=topic)
    assert (run("train", "topic", scheduled=True)["model"], active(topic).version) == ("svm", 3)


def test_a_choice_that_fails_says_why_and_changes_nothing(topic, login):
    client = login("admin")
    client.post(f"/labels/{topic.pk}/model/choose/", {"name": "cnn", "word_vectors": "/nowhere/glove.txt"})
    work()
    assert "no file of word vectors at /nowhere/glove.txt" in client.get(f"/labels/{topic.pk}/model/").text
    topic.refresh_from_db()
    assert (active(topic).kind, topic.choice.name) == ("default", "default")


def test_only_an_admin_names_files_and_downloads(topic, login):
    login("analyst").post(f"/labels/{topic.pk}/model/choose/?base=someone/model", {"name": "bert", "base": "a/b"})
    assert Job.objects.get(status="pending").options == {"choice": {"name": "bert"}}


def test_a_persons_choice_is_not_lost_to_other_requests(topic):
    jobs.enqueue("train", "topic", scheduled=True)
    jobs.enqueue("train", "topic", choice={"name": "svm"})
    jobs.enqueue("train", "topic")
    jobs.enqueue("train", "topic", scheduled=True)
    assert Job.objects.get(status="pending").options == {"choice": {"name": "svm"}}


def test_a_running_training_is_cancelled_and_leaves_the_model_in_use(topic, login):
    client = login("analyst")
    client.post(f"/labels/{topic.pk}/model/choose/", {"name": "lstm"})
    job = Job.objects.get(status="pending")

    def cancel_midway(stage):
        if stage.name == "Training lstm" and stage.done:
            assert client.post(f"/jobs/{job.pk}/cancel/", {"next": "//elsewhere.example"}).url == "/"
            time.sleep(jobs.HEARTBEAT_SECONDS)

    with progress.watching(cancel_midway):
        work()
    job.refresh_from_db()
    assert (job.status, topic.versions.count(), active(topic).kind) == ("cancelled", 1, "default")


def test_a_lead_compares_models_and_picks_one(topic, browse):
    page = browse("analyst", f"/labels/{topic.pk}/compare/")
    expect(page.get_by_label("Doc2Vec features")).to_be_visible()
    page.get_by_role("checkbox", name="svm").uncheck()
    expect(page.get_by_label("Doc2Vec features")).to_be_hidden()
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    work()

    expect(page.get_by_text("Tested on 13 of 64 different messages")).to_be_visible()
    expect(page.locator("tbody tr")).to_have_text([re.compile(r"\d% to .* s", re.DOTALL)] * 2)
    expect(page.get_by_role("img", name="Accuracy by epochs").locator("polyline")).to_have_count(2)
    assert topic.versions.count() == 1
    page.get_by_role("row", name="lstm").get_by_role("link", name="Use").click()
    expect(page.get_by_role("radio", name="lstm A recurrent")).to_be_checked()
