"""Sub-topics through the database. The messages are the sample company's, chosen by the article that answers them."""

import csv
from datetime import timedelta

import pytest
from django.conf import settings
from django.utils import timezone

from feedback.incoming import Incoming
from feedback.models import Message
from feedback.queue import requeue
from intents.labels import find_label_set
from intents.models import Annotation
from tests.helpers import BILLING, DELIVERY, add_articles, as_csv, ingest, receive, result_of, run, topics_file, work
from topics.emerging import propose
from topics.models import Change, Membership, SubTopic

with (settings.SAMPLE_COMPANY / "messages.csv").open(encoding="utf-8", newline="") as file:
    SAMPLE = [row for row in csv.DictReader(file) if "\n" not in row["text"]]


def about(*words):
    return [row["text"] for row in SAMPLE if any(word in row["text"].lower() for word in words)]


SUBJECTS = [about("password")[:18], about("brake")[:18], about("frame", "size")[:18]]


@pytest.fixture
def clustered(voc):
    """Three subjects, and no main topics."""
    last_week = timezone.now() - timedelta(days=7)
    subjects = [receive(*(Incoming(text=text, created_at=last_week) for text in texts)) for texts in SUBJECTS]
    run("cluster")
    return subjects


def home_of(messages):
    ids = list(Membership.objects.filter(message__in=messages).values_list("subtopic", flat=True))
    return SubTopic.objects.get(pk=max(ids, key=ids.count))


def memberships():
    return set(Membership.objects.values_list("message", "subtopic"))


def test_subjects_become_named_subtopics_and_a_new_message_joins_on_arrival(clustered):
    homes = [home_of(messages) for messages in clustered]
    assert len(set(homes)) == 3
    assert "password" in homes[0].keywords
    assert all(home.name and home.memberships.filter(typical=True).count() == 3 for home in homes)

    joined, stranger = receive(
        "I forgot my password and cannot log in", "Quarterly sunflower seed futures fell in Ohio"
    )
    assert [(s["id"], s["topic"]) for s in result_of(joined)["subtopics"]] == [(homes[0].pk, None)]
    assert result_of(stranger)["subtopics"] == []


def test_ids_name_and_history_hold_through_more_runs_and_more_messages(clustered, login):
    passwords, before = home_of(clustered[0]), memberships()
    login("analyst").post(f"/subtopics/{passwords.pk}/edit/", {"name": "Locked out"})
    history = list(Change.objects.values())

    run("cluster")
    assert memberships() == before
    receive(*about("brake")[18:20], "Reset link never comes", "My brakes squeal", "Which size fits a tall rider?")
    run("cluster")

    assert len(before - memberships()) <= 0.1 * len(before)
    assert (home_of(clustered[0]).pk, home_of(clustered[0]).name) == (passwords.pk, "Locked out")
    assert list(Change.objects.values()) == history


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_run_respects_merges_moves_and_ignoring(clustered, login, preset):
    passwords, brakes, sizes = map(home_of, clustered)
    analyst = login("analyst")
    moved = passwords.memberships.first().message
    analyst.post(f"/agent/{moved.pk}/move/", {"target": sizes.pk})
    requeue(Message.objects.filter(pk=moved.pk))
    work()
    analyst.post(f"/subtopics/{brakes.pk}/edit/", {"target": sizes.pk})
    analyst.post(f"/subtopics/{passwords.pk}/edit/", {"ignore": ""})
    run("cluster", preset=preset)

    assert home_of(clustered[1]) == home_of(clustered[2]) == home_of([moved]) == sizes
    assert brakes.changes.filter(kind="merged", other=sizes, by="analyst").exists()
    squeal, forgotten = receive("My brakes squeal and feel weak", "I forgot my password and cannot log in")
    assert result_of(squeal)["subtopics"][0]["id"] == sizes.pk
    assert (home_of([forgotten]), result_of(forgotten)["subtopics"]) == (passwords, [])


def test_a_new_subject_gets_a_subtopic_without_a_full_run_and_outlives_the_next(clustered):
    now = timezone.now()
    seats = receive(*(Incoming(text=text, created_at=now) for text in about("child seat")[:15]))
    assert propose(now) == {"proposed": 1}
    assert propose(now) == {"proposed": 0}

    emerged = home_of(seats)
    assert (emerged.changes.get().kind, "seat" in emerged.keywords) == ("emerged", True)
    assert emerged.memberships.filter(message__in=seats).count() >= 12
    more = receive(*(Incoming(text=text, created_at=now) for text in about("kid", "toddler", "baby", "trailer")[:20]))
    assert (propose(now), home_of(more)) == ({"proposed": 0}, emerged)
    run("cluster")
    assert home_of(seats) == emerged


def test_the_clusters_are_adopted_as_topics_in_one_step_and_are_nobodys_labels(clustered, login):
    homes = [home_of(messages) for messages in clustered]
    names = {f"name-{home.pk}": name for home, name in zip(homes, ["login", "brakes", "sizing"], strict=True)}
    login("analyst").post("/subtopics/adopt/", {"adopt": [home.pk for home in homes], **names})
    work()

    result = result_of(receive("I forgot my password and cannot log in")[0])
    assert result["labels"]["topic"][0]["label"] == result["subtopics"][0]["topic"] == "login"
    assert not Annotation.objects.exists()
    assert not SubTopic.objects.living().filter(topic=None).exists()


def test_small_topics_are_reported_and_the_others_are_processed(voc):
    ingest(topics_file(), label_set="topic")
    rare = [("Is there a job for me?", "jobs"), ("Any internships?", "jobs"), ("Press kit please", "press")]
    ingest(as_csv(["text", "label"], rare), "rare.csv", label_set="topic")
    find_label_set("topic").labels.create(name="unused")

    summary = run("cluster")
    assert (summary["topics"], summary["too_small"]) == (2, ["jobs", "press", "unused"])
    assert set(SubTopic.objects.values_list("topic__name", flat=True)) == {"billing", "delivery"}


def test_filler_makes_no_subtopic_and_contacts_reach_no_name(voc):
    filler = receive(*["ok", "the", "..."] * 10)
    receive(*(f"{text}, write to ana.ruiz@example.com or call +1 555 010 9988" for text in BILLING + DELIVERY))
    run("cluster")

    assert not Membership.objects.filter(message__in=filler).exists()
    words = " ".join(f"{subtopic.name} {subtopic.keywords}" for subtopic in SubTopic.objects.all()).lower()
    assert "parcel" in words
    assert not any(part in words for part in ("ruiz", "example", "555"))


def test_a_matching_article_names_the_subtopic(voc):
    add_articles()
    messages = receive(
        *SUBJECTS[1],
        *(
            f"{start} reset my password"
            for start in (
                "Please",
                "I must",
                "Help me",
                "How to",
                "Can't",
                "Need to",
                "Trying to",
                "Unable to",
                "Let me",
                "Kindly",
            )
        ),
    )
    run("cluster")
    assert (home_of(messages[-10:]).name, home_of(messages[-10:]).article.key) == ("Reset your password", "password")


def test_the_paper_preset_finds_two_subtopics_in_a_small_topic_named_by_their_top_words(clustered):
    assert run("cluster", preset="paper")["subtopics"] == 2
    assert all(s.name == " / ".join(s.keywords) for s in SubTopic.objects.living())
    assert all(5 <= len(subtopic.keywords) <= 10 for subtopic in SubTopic.objects.living())
    assert Change.objects.filter(kind__in=["merged", "retired"]).exists()


def test_a_corrected_topic_takes_the_message_to_a_subtopic_there(voc, login):
    ingest(topics_file(), label_set="topic")
    run("train", "topic")
    run("cluster")
    (message,) = receive("You billed me twice this month and the parcel is late")
    for topic in ("delivery", "billing"):
        login("agent").post(message.get_absolute_url(), {"label_set": "topic", "labels": [topic]})
        assert {subtopic["topic"] for subtopic in result_of(message)["subtopics"]} <= {topic}
    assert result_of(message)["subtopics"]
