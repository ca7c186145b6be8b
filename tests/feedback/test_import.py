"""Importing a file as `ingest` does. The texts are model-written."""

import gzip
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.errors import Refusal
from feedback.incoming import Incoming
from feedback.models import Import, Message, Source
from feedback.ratings import guess_scale
from tests.feedback.test_files import as_xlsx
from tests.helpers import as_csv, ingest, receive

pytestmark = pytest.mark.usefixtures("voc")

HEADER = ["text", "created_at", "rating"]
ROWS = [
    ["My parcel is late", "2027-01-02T09:30:17", 2],
    ["My parcel is late", "2027-01-02T09:30:17", 2],
    ["Charged twice,\nplease refund", "2027-01-03T10:00:41", 1],
    ["", "2027-01-04T11:00:05", 5],
]


def counts(summary):
    return summary["stored"], summary["duplicates"]


@pytest.mark.parametrize("ids", [False, True])
def test_a_file_adds_nothing_under_another_name_format_or_order(ids):
    header = ["id", *HEADER] if ids else HEADER
    rows = [[number, *row] for number, row in enumerate(ROWS)] if ids else ROWS
    assert counts(ingest(as_csv(header, rows))) == (4, 0)
    copies = {
        "tickets.csv": as_csv(header, rows),
        "copy.csv.gz": gzip.compress(as_csv(header, reversed(rows))),
        "book.xlsx": as_xlsx([header, *rows]),
        "dump.json": json.dumps([dict(zip(header, row, strict=True)) for row in rows]).encode("utf-16"),
        "no seconds.csv": as_csv(header, [[*row[:-2], row[-2][:16], row[-1]] for row in rows]),
    }
    for name, content in copies.items():
        assert counts(ingest(content, name)) == (0, 4), name
    assert Source.objects.get().messages.count() == 4


def test_forty_customers_with_the_same_words_are_forty_and_a_longer_export_adds_only_its_news():
    assert counts(ingest(as_csv(["text"], [["Great app"]] * 40))) == (40, 0)
    assert counts(ingest(as_csv(["text"], [["Too slow"]] + [["Great app"]] * 42))) == (3, 40)


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["1", "2", "3"]), min_size=1), st.lists(st.sampled_from(["1", "2", "4"])))
def test_an_export_and_its_longer_successor_store_what_the_successor_holds(first, news):
    Source.objects.all().delete()
    ingest(as_csv(["text"], zip(first)))
    ingest(as_csv(["text"], zip(news + first)))
    assert sorted(Message.objects.values_list("text", flat=True)) == sorted(news + first)


def test_an_export_joins_a_source_that_a_webhook_feeds_without_undoing_its_news():
    (live,) = receive(Incoming("My parcel is late", external_id="1", solved=True))
    receive(Incoming("Wrong size", external_id="2"))
    rows = [[1, "My parcel is late", "no", 2], [2, "Other words", "", ""], [3, "Charged twice", "", ""]]
    summary = ingest(as_csv(["id", "text", "solved", "rating"], rows), source="shop")
    assert (*counts(summary), summary["rejected"]) == (1, 1, {"known id with other text": 1})
    live.refresh_from_db()
    assert (live.solved, live.rating) == (True, 2)


def test_the_report_names_each_row_and_an_unreadable_cell_costs_no_text():
    summary = ingest(b"id,text,rating\n1,Late again,good\n2,,\n1,Other words,3\n")
    assert summary["left_out"] == {"unreadable rating": 1}
    assert list(Import.objects.get().problems.order_by("pk").values_list("number", "reason", "skipped")) == [
        (2, "unreadable rating", False),
        (3, "no text", True),
        (4, "known id with other text", True),
    ]
    assert Message.objects.get().text == "Late again"


def test_a_refused_file_leaves_nothing_behind():
    with pytest.raises(Refusal, match="--date-order"):
        ingest(b"text,created_at,label\nLate,01/02/2027,a\n", label_set="new")
    assert not Import.objects.exists()
    assert not Source.objects.exists()


def test_channels_fold_into_one_name_from_a_file_and_a_webhook():
    ingest(as_csv(["text", "channel"], [["1", "App Store"], ["2", "NPS"], ["3", "Tickets"], ["4", "chat"]]))
    receive(Incoming("5", channel="store_review"), Incoming("6", channel="Social-Media"))
    stored = Message.objects.order_by("text").values_list("channel", flat=True)
    assert list(stored) == ["store review", "nps", "ticket", "chat", "store review", "social"]


def test_a_source_gets_a_scale_that_widens_and_leaves_nps_out():
    def scale_after(*rows):
        ingest(as_csv(["text", "rating", "channel"], rows))
        return Source.objects.values_list("rating_min", "rating_max").get()

    assert scale_after(["", 9, "nps"]) == (None, None)
    assert scale_after(["", 2, ""], ["", 4, ""], ["", 10, "NPS"]) == (1, 5)
    assert scale_after(["", 9, ""]) == (1, 10)
    assert scale_after(["", 3, ""]) == (1, 10)


def test_a_column_named_nps_is_that_channel():
    ingest(b"comment,NPS score\nToo slow for me,3\n")
    assert Message.objects.get().channel == "nps"


def test_a_guessed_scale_holds_its_ratings():
    guesses = {
        (1, 1): (1, 5),
        (0, 1): (0, 1),
        (0, 9): (0, 10),
        (20, 80): (0, 100),
        (-1, 2): (-2, 2),
        (5, 700): (0, 700),
    }
    assert {ratings: guess_scale(*ratings) for ratings in guesses} == guesses
