import io
import json
from dataclasses import asdict
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import Refusal
from feedback.files import Columns, Rejected, Table, guess_columns, looks_personal, read_feedback
from feedback.incoming import Incoming


def table(*lines):
    return Table(io.BytesIO("\n".join(lines).encode()))


def read(*lines, **options):
    opened = table(*lines)
    return [item for _, item in read_feedback(opened, guess_columns(opened), **options)]


def dates(*values, **options):
    return [item.created_at for item in read("text\tcreated_at", *(f"Late\t{value}" for value in values), **options)]


def test_every_documented_column_is_read():
    (message,) = read(
        "id,subject,text,created_at,channel,customer,rating,solved,resolved_at,article_ids,rater,labels,plan",
        "7.0,Hi,<b>Late</b>,2027-01-02,chat,ana,4,yes,2027-01-03,a| b,bo,x|y|x,pro",
    )
    assert message == Incoming(
        text="<b>Late</b>",
        subject="Hi",
        external_id="7",
        created_at=datetime(2027, 1, 2, tzinfo=UTC),
        channel="chat",
        customer="ana",
        rating=4,
        solved=True,
        resolved_at=datetime(2027, 1, 3, tzinfo=UTC),
        article_ids=("a", "b"),
        labels=("x", "y"),
        rater="bo",
        fields={"plan": "pro"},
    )


def test_a_label_cell_is_one_label():
    assert read("text,label", "Late,a|b")[0].labels == ("a|b",)


def test_a_helpdesk_export_is_understood_and_personal_columns_are_left_out():
    opened = table(
        "Ticket ID,Subject,Description,Requester,Reach,Status,Via,Created,Priority,Old label",
        "1,Late,Where is my order?,Ana,ana@example.com,Solved,Email,2027-01-02,High,x",
        "2,Lost,It never came at all,Bo,bo@example.com,Open,Chat,2027-01-03,Low,y",
    )
    columns = guess_columns(opened)
    named = {"subject": "Subject", "id": "Ticket ID", "created_at": "Created", "channel": "Via", "solved": "Status"}
    assert columns == Columns(text="Description", kept=("Priority",), **named)
    assert Columns(**json.loads(json.dumps(asdict(columns)))) == columns


@pytest.mark.parametrize(
    ("column", "value", "personal"),
    [
        ("userName", "ana", True),
        ("Last name", "Silva", True),
        ("LocationLatitude", "47.1", True),
        ("x", "192.0.2.7", True),
        ("x", "+44 20 7946 0958", True),
        ("App Version Name", "1.99", False),
        ("Reviewer Language", "de", False),
        ("Renewal", "2027-01-02", False),
    ],
)
def test_personal_columns_are_known_by_name_or_content(column, value, personal):
    assert looks_personal(table(f"text,{column}", f"Late,{value}"), column) is personal


def test_a_guessed_id_must_identify_rows():
    assert guess_columns(table("item_id,rater,text", "1,ana,Late", "1,bo,Late", "2,bo,Lost")).id == "item_id"
    assert guess_columns(table("item_id,text", "1,Late", "1,Lost")).id is None


def test_an_obvious_free_text_column_is_taken_and_a_doubtful_one_is_asked_for():
    assert guess_columns(table("Nr,Why?", "1,It came far too late", "2,The box was open")).text == "Why?"
    doubtful = table("Best?,Worst?", "The price is fair,It came far too late", "I like the colour,The box was open")
    with pytest.raises(Refusal, match=r'--text-column one of .*"Worst\?"'):
        guess_columns(doubtful)
    with pytest.raises(Refusal, match='no column "Other"'):
        guess_columns(doubtful, "Other")
    assert guess_columns(doubtful, "worst").text == "Worst?"


def test_a_file_without_a_header_does_not_lose_its_first_message():
    with pytest.raises(Refusal, match="add a header row"):
        read("My order came far too late", "The box was open on arrival")


def test_each_row_gives_a_message_or_a_reason():
    rows = {
        "1,,,4,,": Incoming("", external_id="1", rating=4),
        "2,Late,,n/a,NULL,": Incoming("", subject="Late", external_id="2"),
        "3,,,,,": Rejected("no text"),
        f"4,,{'é' * 500_001},,,": Rejected("text over 1 MB"),
        ",,Late,,soon,": Incoming("Late", left_out=("unreadable date",)),
        ",,Late,good,,maybe": Incoming("Late", left_out=("unreadable rating", "unreadable solved state")),
        f"{'8' * 256},,Late,,,": Rejected("id over 255 characters"),
        "5.7E+17,,Late,,,": Rejected("id rounded by a spreadsheet"),
        "Total,,,4,,": Rejected("totals row"),
    }
    assert read("id,subject,text,rating,created_at,solved", *rows) == list(rows.values())


def test_a_teams_own_status_does_not_cost_a_row():
    items = read("text,Status", "a,Closed", "b,Waiting on customer", "c,Escalated")
    assert [item.solved for item in items] == [True, False, None]


@pytest.mark.parametrize(
    ("value", "rating"),
    [("4", 4), ("4,5", 4.5), ("4/5", 4), ("5 stars", 5), ("4.0 out of 5 stars", 4), ("★★★☆☆", 3), ("0 - Never", 0)],
)
def test_ratings_keep_their_own_scale(value, rating):
    assert read("text;rating", f"Late;{value}")[0].rating == rating


@pytest.mark.parametrize(
    "value",
    [
        *("2024-03-25T14:30:00Z", "2024-03-25 15:30:00 +0100", "2024-03-25 14:30:00 UTC", "2024/3/25 14:30"),
        *("25.03.2024 14:30", "3/25/24 2:30 PM", "25-Mar-24 14:30", "25/Mar/24 2:30 pm", "25. März 2024, 14:30 Uhr"),
        *("March 25th, 2024 at 2:30 p.m.", "Mon, 25 Mar 2024 10:30:00 EDT", "Mon Mar 25 14:30:00 +0000 2024"),
        *("2024/03/25 8:00:00 PM GMT+5:30", "45376.604166667", "1711377000", "1711377000000", "20240325143000"),
        *("2024年3月25日 14:30", "Mon Mar 25 2024 15:30:00 GMT+0100 (Central European Time)", "2024-03-25T2:30 PM"),
    ],
)
def test_a_moment_reads_the_same_in_any_spelling(value):
    assert dates(value) == [datetime(2024, 3, 25, 14, 30, tzinfo=UTC)]


@pytest.mark.parametrize(
    "value", ["March 2024", "14:30", "2024", "31/02/2024", "2024-03-25 14:30 IST", "3/4", "0001-01-01"]
)
def test_a_partial_or_impossible_date_is_never_completed_by_guessing(value):
    assert read("text\tcreated_at", f"Late\t{value}") == [Incoming("Late", left_out=("unreadable date",))]


def test_the_last_row_can_settle_the_order_of_day_and_month():
    assert dates(*["01/02/2024"] * 3_000, "13/02/2024")[0].month == 2
    assert dates(*["01/02/2024"] * 3_000, "02/13/2024")[0].month == 1


def test_an_ambiguous_order_is_refused_until_it_is_given():
    with pytest.raises(Refusal, match=r'"01/02/2024" in row 3.*--date-order'):
        dates("05/05/2024", "01/02/2024")
    assert dates("01/02/2024", date_order="dmy")[0].month == 2
    assert dates("01/02/2024", date_order="mdy")[0].month == 1


def test_dates_that_contradict_each_other_or_the_given_order_are_refused():
    with pytest.raises(Refusal, match=r"row 3 has the day first.*row 4 the month"):
        dates("01/02/2024", "13/02/2024", "02/13/2024")
    with pytest.raises(Refusal, match="use --date-order dmy"):
        dates("01/02/2024", "13/02/2024", date_order="mdy")


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(st.integers(17_000_000, 35_000_000), min_size=1, max_size=4),
    st.sampled_from(["%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d.%m.%y %H:%M", "%H:%M %m-%d-%Y", "%b %d, %Y %H:%M"]),
)
def test_dates_come_back_right_or_not_at_all(minutes, spelling):
    moments = [datetime.fromtimestamp(60 * minute, UTC) for minute in minutes]
    values = [moment.strftime(spelling) for moment in moments]
    is_ambiguous = all(moment.day <= 12 for moment in moments) and any(moment.day != moment.month for moment in moments)
    if is_ambiguous and "%b" not in spelling:
        with pytest.raises(Refusal):
            dates(*values)
    else:
        assert dates(*values) == moments
