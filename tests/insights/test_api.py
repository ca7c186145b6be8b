import pytest
from django.core.management import call_command

from tests.insights.company import add, fill, subtopic
from topics.models import Membership

API = "/api/v1/"


def calls(shown):
    return ["overview/", "explorer/", f"subtopics/{shown.pk}/"]


def numbers_in(answer):
    if isinstance(answer, dict):
        if "query" in answer:
            yield answer["query"], answer["count"]
        answer = list(answer.values())
    if isinstance(answer, list):
        for part in answer:
            yield from numbers_in(part)


@pytest.mark.parametrize("filters", ["period=30d", "label=negative&min_rating=2"])
def test_each_number_comes_with_the_query_that_lists_its_messages(login, filters):
    analyst = login("analyst")
    answers = [analyst.get(f"{API}{call}?{filters}").json() for call in calls(fill())]

    numbers = set(numbers_in(answers))

    assert len(numbers) > 40
    for query, count in numbers:
        assert analyst.get(f"{API}messages/?{query}").json()["count"] == count, query


def test_a_token_sees_its_own_source_only(api):
    shared, private = subtopic("Shared", "billing"), subtopic("Secret plans", "secret topic")
    add(2, 1, within=shared)
    add(9, 1, "buying_intent", within=shared, source="secret source", rating=4)
    add(9, 1, within=private, source="secret source")
    Membership.objects.update(typical=True)

    answers = [api.get(f"{API}{call}") for call in [*calls(shared), "messages/"]]

    assert max(count for answer in answers for _, count in numbers_in(answer.json())) == 2
    assert not any("secret" in answer.text.lower() for answer in answers)
    assert len(answers[2].json()["typical"]) == answers[3].json()["count"] == 2
    assert api.get(f"{API}messages/?source=secret+source").json()["count"] == 0
    assert api.get(f"{API}subtopics/{private.pk}/").status_code == 404


def test_a_person_needs_the_pages_permission(login, client):
    agent = login("agent")

    for call in [*calls(subtopic("Any")), "messages/"]:
        assert (client.get(API + call).status_code, agent.get(API + call).status_code) == (401, 403)


def test_next_leads_through_every_message_once(api):
    stored = add(130, 1)

    first = api.get(f"{API}messages/").json()
    second = api.get(first["next"]).json()

    assert sorted(result["id"] for result in first["results"] + second["results"]) == [m.pk for m in stored]
    assert second["next"] is None


def test_the_feedback_list_takes_the_pages_filters(api):
    fill()

    results = api.get(f"{API}feedback/?field=plan:Team&label=delivery&label=neutral").json()["results"]

    assert len(results) == 6


def test_a_bad_filter_is_named(api):
    response = api.get(f"{API}overview/?period=forever")

    assert (response.status_code, list(response.json())) == (400, ["period"])


def test_the_calls_are_described_without_warnings(api, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")

    assert all(f"{API}{call}/:" in (tmp_path / "schema.yaml").read_text() for call in ("overview", "subtopics/{id}"))
