import csv
import io
import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from feedback.files import Table
from intents.models import LabelSet, TrainedModel
from tests.insights.company import add, days_ago, fill, label, subtopic, text_of
from topics.models import Change

PAGES = ["/overview/", "/explorer/", "/messages/"]
LINKED_NUMBER = re.compile(r'<a [^>]*href="/messages/\?([^"]*)"[^>]*>(?:<title>[^<]*: |<strong>)?(\d+)<')


@pytest.fixture
def analyst(login):
    return login("analyst")


def every_page(shown):
    return [*PAGES, f"/explorer/{shown.topic_id}/", f"/subtopics/{shown.pk}/"]


def test_only_those_whose_role_allows_it_see_the_pages(login, client):
    agent = login("agent")

    for path in every_page(fill()):
        assert client.get(path).url.startswith("/admin/login/")
        assert agent.get(f"{path}?export=csv").status_code == 403


@pytest.mark.parametrize("filters", ["period=30d", "period=all&field=plan:Team&label=delivery"])
def test_each_number_and_column_opens_as_many_messages_as_it_says(analyst, filters):
    pages = [analyst.get(f"{path}?{filters}").text for path in every_page(fill())]
    links = {(unescape(query), int(number)) for page in pages for query, number in LINKED_NUMBER.findall(page)}

    assert len(links) > 10
    for query, number in links:
        assert analyst.get(f"/api/v1/messages/?{query}").json()["count"] == number, query
    query, number = max(links, key=lambda link: link[1])
    assert len(analyst.get(f"/messages/?{query}").context["rows"]) == number


def test_an_empty_install_says_what_to_do(login):
    admin = login("admin")

    for path in PAGES:
        assert "No messages yet" in text_of(admin.get(path))


def test_a_filter_that_matches_nothing_offers_a_way_out(analyst):
    fill()

    for path in PAGES:
        assert "Look at all time , or remove a filter" in text_of(analyst.get(f"{path}?period=7d&channel=fax"))


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("since=yesterday", "Use a date like"),
        ("since=2027-02-01&until=2027-01-01", "ends before it begins"),
        ("subtopic=x&subtopic=1", "whole number"),
        ("min_rating=nan", "Enter a number"),
        ("field=plan", "a name and a value"),
        ("label=%00", "Null characters"),
        ("&".join(f"label={number}" for number in range(21)), "20 filters at most"),
    ],
)
def test_a_filter_that_cannot_be_read_is_explained(analyst, query, cause):
    for path in PAGES:
        response = analyst.get(f"{path}?{query}")
        assert (response.status_code, cause in text_of(response)) == (400, True)


def test_extreme_periods_are_shown(analyst, settings):
    settings.TIME_ZONE = "Pacific/Auckland"
    pages = every_page(fill())

    for query in ("since=0002-01-01&until=9998-12-31", "since=9000-01-01", "until=0002-01-01T00:00:00%2B23:00"):
        assert [analyst.get(f"{path}?{query}").status_code for path in pages] == [200] * len(pages)


def test_names_and_texts_stay_text(analyst):
    markup = "<i>x</i>"
    shown = subtopic(markup, markup, keywords=[markup])
    add(2, 1, "buying_intent", within=shown, source=markup, channel=markup, rating=1, cleaned=f"{markup} " * 30)
    add(2, 2, within=shown, fields={markup: markup})

    for path in every_page(shown):
        page = analyst.get(path, {"q": markup}).text
        assert markup not in page
        assert "&lt;i&gt;x" in page


def test_the_overview_says_how_to_include_other_languages(analyst):
    fill()

    page = text_of(analyst.get("/overview/"))

    assert "2 messages were set aside" in page
    assert "VOC_ENCODER=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2" in page


def test_without_topics_the_explorer_lists_sub_topics_and_offers_them_as_topics(analyst):
    add(3, 1, within=subtopic("Charged twice"))
    add(2, 1, within=subtopic("Late parcel"))
    add(4, 1)

    page = text_of(analyst.get("/explorer/"))

    assert re.search("Charged twice 3 Late parcel 2 No sub-topic yet 4", page)
    assert "You have no topics yet" in page
    assert "Largest sub-topics" in text_of(analyst.get("/overview/"))


def test_a_hundred_topics_are_all_listed_with_no_more_queries_than_two(analyst):
    def queries(path):
        with CaptureQueriesContext(connection) as captured:
            analyst.get(f"{path}?period=30d")
        return len(captured)

    pages = every_page(fill())
    few = [queries(path) for path in pages]
    for number in range(100):
        add(1, 1, within=subtopic(f"Issue {number}", f"topic {number}"), source=f"source {number % 5}", rating=3)

    assert all(queries(path) <= count for path, count in zip(pages, few, strict=True))
    rows = analyst.get("/explorer/").context["ranking"].rows
    assert sum(row.kind == "topic" for row in rows) == 102
    assert "Issue 99" in text_of(analyst.get(f"/explorer/{label('topic 99').pk}/"))


def test_sub_topics_that_are_not_active_are_shown_on_their_own_page_alone(analyst):
    twice = fill()
    merged = subtopic("Double charge", status="merged", merged_into=twice)
    retired = subtopic("Old problem", "delivery", status="retired")
    add(30, 1, within=retired)

    pages = text_of(analyst.get("/overview/")) + text_of(analyst.get("/explorer/"))

    assert "Old problem" not in pages
    assert pages.count("Thank-you notes") == 1 and "1 ignored sub-topic Thank-you notes" in pages
    assert "This sub-topic is retired" in text_of(analyst.get(retired.get_absolute_url()))
    assert analyst.get(f"/subtopics/{merged.pk}/?period=7d").url == f"/subtopics/{twice.pk}/?period=7d"


def test_a_trend_marks_models_that_came_into_use_and_the_sub_topics_history(analyst):
    twice = fill()
    Change.objects.create(subtopic=twice, kind="renamed", by="ana")
    for version, used_since in ((1, days_ago(5)), (2, None)):
        TrainedModel.objects.create(
            label_set=LabelSet.objects.get(name="topic"),
            version=version,
            used_since=used_since,
            label_ids=[],
            labelled=0,
            measured=False,
        )

    page = analyst.get(f"/subtopics/{twice.pk}/?period=30d").text

    marks = re.findall(r'<g class="mark"><title>[^:]*: ([^<]*)', page)
    assert marks == ["Topic model 1 came into use", "Renamed"]
    assert "Renamed by ana" in page


def test_a_list_is_exported_whole_and_as_text(analyst):
    add(60, 1, "negative", text="=1+1 é")
    add(5, 1, "positive")

    as_csv, as_xlsx = (analyst.get(f"/messages/?label=negative&export={kind}") for kind in ("csv", "xlsx"))

    rows = list(csv.DictReader(io.StringIO(as_csv.getvalue().decode("utf-8-sig"))))
    assert [row["text"] for row in rows] == ["'=1+1 é"] * 60
    assert [row.cells["text"] for row in Table(io.BytesIO(as_xlsx.getvalue())).rows()] == ["=1+1 é"] * 60
    assert analyst.get("/messages/?export=pdf").status_code == 400


def test_the_explorers_table_is_exported(analyst):
    fill()

    content = analyst.get("/explorer/?period=30d&export=csv").getvalue().decode("utf-8-sig")

    assert [row[:2] + row[3:5] for row in csv.reader(io.StringIO(content))][:4] == [
        ["topic", "subtopic", "messages", "messages_before"],
        ["billing & tax", "", "26", "2"],
        ["billing & tax", "Charged twice", "24", "2"],
        ["billing & tax", "No sub-topic yet", "2", "0"],
    ]


def test_filters_are_carried_from_the_overview_down_to_the_messages(browse):
    fill()
    page = browse("analyst", "/overview/")

    page.get_by_role("link", name="13 weeks").click()
    with page.expect_navigation():
        page.get_by_label("Channel").select_option("chat")
    page.get_by_text("Rating or field").click()
    page.get_by_label("Kept field").fill("plan:Team")
    page.get_by_role("button", name="Filter").click()
    page.wait_for_url("**/overview/?period=13w&channel=chat&field=plan%3ATeam")
    page.locator(".ranking").get_by_role("link", name="delivery").click()
    page.locator(".ranking").get_by_role("link", name="Late parcel").click()
    page.locator(".plot a rect").first.click()

    page.get_by_role("heading", name="25 messages").wait_for()
    assert page.get_by_title("Remove this filter").count() == 3
