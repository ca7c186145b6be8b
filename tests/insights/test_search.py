import pytest

from insights import search
from tests.helpers import BILLING, DELIVERY, receive
from tests.insights.company import add


@pytest.fixture
def find(login):
    analyst = login("analyst")

    def found(**filters):
        return [message.text for message, _ in analyst.get("/messages/", filters).context["rows"]]

    found.client = analyst
    return found


def write(*texts, ago=1, **facts):
    for text in texts:
        add(1, ago, text=text, **{"cleaned": text, **facts})


def test_meaning_finds_messages_that_share_no_word_with_the_query(find):
    receive(*BILLING, *DELIVERY)

    assert set(find(q="shipment never came", by="meaning")[:8]) <= set(DELIVERY)
    assert find(q="shipment never came", by="words") == []
    assert find(q="volcanoes on Jupiter's moons", by="meaning") == []


def test_meaning_keeps_to_the_filters(find):
    receive(*DELIVERY[1:])
    receive(DELIVERY[0], source="desk")

    assert find(q="shipment never came", by="meaning", source="desk") == [DELIVERY[0]]
    assert find(q="shipment never came", by="meaning", source="nowhere") == []


def test_among_many_messages_their_signs_pick_those_that_are_compared(find, monkeypatch):
    receive(*DELIVERY, *BILLING)
    closest = find(q="my parcel is late", by="meaning")[:2]
    monkeypatch.setattr(search, "SHORTLIST", 4)

    found = find(q="my parcel is late", by="meaning")

    assert (len(found), found[:2]) == (4, closest)


def test_words_must_all_occur_in_any_case_and_are_no_pattern(find):
    write("The ÜBERWEISUNG (twice) failed", "It failed: 100% sure", "sure it failed 1000 times")

    assert find(q="überweisung FAILED") == find(q='"überweisung (twice"') == ["The ÜBERWEISUNG (twice) failed"]
    assert find(q="100%") == ["It failed: 100% sure"]
    assert find(q='"sure it"') == ["sure it failed 1000 times"]


def test_a_ticket_is_found_by_its_id_and_before_it_is_analysed(find):
    write("Not read yet", cleaned="", status="pending", external_id="T-812")
    write("Something else")

    assert find(q="T-812") == find(q="read yet") == ["Not read yet"]


def test_the_word_is_marked_where_it_occurs_in_a_long_message(find):
    write("Hello there. " * 100 + "The Battery is flat.")

    assert "The <mark>Battery</mark> is flat." in find.client.get("/messages/?q=battery").text


def test_pages_run_from_the_newest_to_those_without_a_date(find):
    write("undated", ago=None)
    add(50, 2)
    write("newest", ago=0)

    assert (find()[0], find(page=2)) == ("newest", ["Hello", "undated"])
    assert find(without="date") == ["undated"]


@pytest.mark.parametrize(
    ("name", "value"),
    [("version", "5.0"), ("2024", "true"), ('Größe "EU"', "ü"), ("link", "https://a.example"), ("crm:tier", "a.b")],
)
def test_any_kept_field_filters(find, name, value):
    write("wanted", fields={name: value})
    write("other", fields={name: "5", "else": value})

    assert find(field=f"{name}:{value}") == ["wanted"]
