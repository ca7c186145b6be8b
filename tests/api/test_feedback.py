import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test import Client

from assist.models import ArticleLink
from feedback.models import Message, Source
from feedback.sources import ensure_source, issue_token
from intents.models import Annotation
from tests.helpers import add_articles, ingest, receive, run, topics_file, work

FEEDBACK = "/api/v1/feedback/"
ANALYZE = "/api/v1/analyze/"


def post(client, body, url=FEEDBACK):
    return client.post(url, body if isinstance(body, bytes) else json.dumps(body), content_type="application/json")


def test_a_posted_message_is_pending_and_then_has_the_documented_result(api):
    add_articles()
    ingest(topics_file(), label_set="topic")
    run("train", "topic")
    run("cluster")

    sent = {"id": "T-812", "text": "I was charged twice, please help", "created_at": "2027-01-02T10:30:00+01:00"}
    answer = post(api, sent)
    url = f"{FEEDBACK}{answer.json()['id']}/"
    assert (answer.status_code, api.get(url).json()["status"]) == (202, "pending")
    work()

    result = api.get(url).json()
    found = {part: result.pop(part) for part in ("labels", "subtopics", "suggestions")}
    assert result == {
        "id": answer.json()["id"],
        "source": "shop",
        "external_id": "T-812",
        "created_at": "2027-01-02T09:30:00Z",
        "subject": "",
        "text": sent["text"],
        "language": "en",
        "status": "done",
    }
    assert len(found["labels"]["intent"]) == 3
    assert found["labels"]["intent"][0]["label"] == "seeking_help"
    assert found["labels"]["topic"][0].keys() == {"label", "score", "confident"}
    assert found["labels"]["topic"][0]["label"] == found["subtopics"][0]["topic"] == "billing"
    assert found["subtopics"][0].keys() == {"id", "topic", "name", "keywords"}
    assert len(found["suggestions"]) == 3
    assert found["suggestions"][0].keys() == {"article_id", "title", "url", "passage", "score", "confident"}
    assert found["suggestions"][0]["url"] == "https://help.example.com/double-charge"


def test_a_text_gets_the_same_answer_stored_alone_and_in_a_batch(api):
    add_articles()
    texts = ["Where is my parcel?", "How much is the family plan for a year?", "Love it " * 200, "Where is my order?"]
    stored = [api.get(f"{FEEDBACK}{message.pk}/").json() for message in receive(*texts)]
    together = post(api, [{"text": text} for text in texts], ANALYZE).json()
    alone = [post(api, {"text": text}, ANALYZE).json() for text in texts]

    for part in ("labels", "suggestions"):
        assert [r[part] for r in stored] == [r[part] for r in together] == [r[part] for r in alone]
    assert (alone[0]["id"], alone[0]["source"], Message.objects.count()) == (None, None, len(texts))


def test_repeats_in_turn_at_once_and_within_a_list_are_stored_once(api):
    event = {"id": "T-1", "text": "Where is my order?"}

    def deliver(_):
        try:
            return post(Client(**api.defaults), event)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as senders:
        answers = list(senders.map(deliver, range(8)))
    assert {(answer.status_code, answer.json()["id"]) for answer in answers} == {(202, Message.objects.get().pk)}

    other = {"id": 2, "text": "Where is my order?"}
    first, second, third = post(api, [other, event, other]).json()
    assert first == third != second == answers[0].json()
    assert Message.objects.count() == 2


def test_each_post_without_an_id_is_a_new_message(api):
    assert post(api, {"text": "Same words"}).json() != post(api, {"text": "Same words"}).json()


def test_other_text_under_a_known_id_is_an_edit_and_is_processed_again(api):
    message_id = post(api, {"id": "T-1", "text": "How much does the yearly plan cost?"}).json()["id"]
    work()
    assert post(api, {"id": "T-1", "text": "Wonderful service, best shop ever!"}).json() == {"id": message_id}
    assert api.get(f"{FEEDBACK}{message_id}/").json()["labels"]["intent"] == []
    work()
    assert api.get(f"{FEEDBACK}{message_id}/").json()["labels"]["intent"][0]["label"] == "feedback"


def test_a_follow_up_without_the_text_takes_nothing_away(api):
    post(api, {"id": "T-1", "subject": "Refund", "text": "I was charged twice"})
    work()
    post(api, {"id": "T-1", "rating": 5, "created_at": "", "customer": None, "fields": {"vip": True, "plan": None}})
    stored = Message.objects.values_list("subject", "text", "status", "rating", "fields").get()
    assert stored == ("Refund", "I was charged twice", "done", 5, {"vip": "true"})


def test_a_post_without_the_closing_slash_stays_a_post(api):
    answer = api.post(FEEDBACK.rstrip("/"), {"text": "Where is it?"}, content_type="application/json", follow=True)
    assert (answer.status_code, Message.objects.count()) == (202, 1)
    assert "detail" in api.get("/api/v1/nothing/").json()


def test_a_repeat_brings_the_tickets_outcome_without_more_processing(api):
    post(api, {"id": "T-1", "text": "Where is my order?"})
    work()
    post(api, {"id": "T-1", "text": "Where is my order?", "solved": True, "rating": 4})
    assert Message.objects.values_list("status", "solved", "rating").get() == ("done", True, 4)


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ({}, "text"),
        ({"text": " "}, "text"),
        ({"text": ["a"]}, "text"),
        ({"text": "é" * 500_001}, "1 MB"),
        ({"text": "Hello there", "created_at": "last week"}, "created_at"),
        ({"text": "Hello there", "created_at": "0001-01-01T00:00:00+10:00"}, "created_at"),
        ({"text": "Hello there", "rating": "NaN"}, "rating"),
        ({"text": "Hello there", "id": "x" * 256}, "id"),
        ("Hello there", "object"),
    ],
)
def test_one_invalid_item_is_named_and_nothing_is_stored(api, item, cause):
    answer = post(api, [{"text": "Fine"}, item])
    assert (answer.status_code, answer.json()["position"], Message.objects.count()) == (400, 1, 0)
    assert cause in answer.json()["detail"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{not json", 400, "not JSON"),
        (b"\xff\xfe\xfd", 400, "not JSON"),
        (b"[" * 100_000, 400, "nested"),
        ([{"text": "a"}] * 1001, 400, "1,000"),
        (b" " * (10 * 2**20 + 1), 413, "10 MB"),
    ],
    ids=["broken", "not text", "deep", "long", "large"],
)
def test_a_body_past_a_limit_is_refused_with_the_cause(api, body, status, cause):
    answer = post(api, body)
    assert answer.status_code == status
    assert cause in answer.json()["detail"]


def test_the_original_is_kept_but_for_card_numbers_and_what_no_database_can_hold(api):
    post(api, {"text": "  <p>Card 4111 1111 1111 1111 failed</p>\r\n\0\ud83d"})
    work()
    assert Message.objects.values_list("text", "status").get() == (
        "  <p>Card **** **** **** 1111 failed</p>\r\n\ufffd\ufffd",
        "done",
    )


def test_a_token_sees_its_own_source_only_and_stops_working_when_replaced(api):
    (own,) = receive("Where is my order?")
    (foreign,) = receive("Where is my parcel?", source="other")
    assert [result["id"] for result in api.get(FEEDBACK).json()["results"]] == [own.pk]
    assert api.get(f"{FEEDBACK}{foreign.pk}/").status_code == 404

    token = issue_token(ensure_source("shop"))
    assert api.get(FEEDBACK).status_code == 401
    assert token not in str(list(Source.objects.values()))


def test_labels_and_links_need_an_admins_permission(api):
    taught = {"text": "Charged twice", "labels": "billing|refund", "article_ids": ["double-charge"]}
    assert (post(api, taught).status_code, Message.objects.count()) == (403, 0)

    Source.objects.update(may_teach=True)
    message_id = post(api, taught).json()["id"]
    work()
    assert (Annotation.objects.count(), ArticleLink.objects.get().article) == (2, "double-charge")
    assert api.get(f"{FEEDBACK}{message_id}/").json()["labels"]["topic"] == [
        {"label": "billing", "score": 1.0, "confident": True, "by": "person"},
        {"label": "refund", "score": 1.0, "confident": True, "by": "person"},
    ]


def test_the_list_pages_through_everything_and_filters(api):
    post(api, [{"text": f"How much is plan {n}?", "created_at": f"2026-03-{n:02}T12:00:00Z"} for n in range(1, 13)])
    post(api, {"text": "👍", "created_at": "2026-04-01T00:00:00Z"})
    work()
    run("cluster")

    def count(query):
        url, found = f"{FEEDBACK}?limit=5&{query}", []
        while url:
            page = api.get(url).json()
            url, found = page["next"], found + [result["id"] for result in page["results"]]
        assert found == sorted(set(found))
        return len(found)

    subtopic = api.get(FEEDBACK).json()["results"][0]["subtopics"][0]["id"]
    assert [count(q) for q in ("", "status=skipped", "label=pricing_query", "label=intent:feedback")] == [13, 1, 12, 0]
    assert [count(q) for q in ("since=2026-03-11", "until=2026-03-02", "since=2026-03-12T14:00:00+01:00")] == [3, 2, 1]
    assert 0 < count(f"subtopic={subtopic}") <= 12
    assert "since" in api.get(f"{FEEDBACK}?since=yesterday").json()


def test_the_openapi_description_covers_the_calls(api, capsys):
    paths = api.get("/api/v1/schema/?format=json").json()["paths"]
    result = paths[FEEDBACK + "{id}/"]["get"]["responses"]["200"]["content"]["application/json"]["schema"]
    assert {FEEDBACK, ANALYZE} <= paths.keys()
    assert "suggestions" in result["properties"]
    assert "Warning" not in capsys.readouterr().err
