import csv
import gzip
import io
import json
import os
import tracemalloc
from datetime import UTC, datetime

import pytest
import xlsxwriter
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from core.errors import Refusal
from feedback.files import Table, guess_columns, read_feedback, source
from feedback.incoming import Incoming

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def table(content):
    return Table(io.BytesIO(content.encode() if isinstance(content, str) else content))


def cells(content):
    return [row.problem or list(row.cells.values()) for row in table(content).rows()]


def messages(content):
    opened = table(content)
    return [item for _, item in read_feedback(opened, guess_columns(opened))]


def as_csv(rows, separator=",", line_end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue().replace("\n", line_end)


def as_xlsx(*sheets):
    file = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "default_date_format": "yyyy-mm-dd hh:mm"}
    with xlsxwriter.Workbook(file, options | {"in_memory": True}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_text_arrives_intact_in_any_encoding(encoding):
    assert messages("text\nOù est ma commande ?\n".encode(encoding)) == [Incoming("Où est ma commande ?")]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_late_first_accent_reads_right(encoding):
    content = "id,text\n" + f"1,{'plain ' * 100}\n" * 2_000 + "2,It’s “déjà vu”\n"
    assert cells(content.encode(encoding))[-1] == ["2", "It’s “déjà vu”"]


@seeded
@given(st.text("abc éèüßñçøåÉÑ£€’“”–…½", min_size=1, max_size=12), st.sampled_from(["utf-8", "utf-16", "cp1252"]))
def test_even_a_tiny_file_is_read_exactly(text, encoding):
    content = f"text\n<{text}>\n".encode(encoding)
    assume(encoding != "cp1252" or content.isascii() or "\ufffd" in content.decode(errors="replace"))
    assert cells(content) == [[f"<{text}>"]]


@pytest.mark.parametrize("padding", range(4_080, 4_096))
def test_a_character_across_the_edge_of_the_sample_reads_right(padding):
    text = "é" + "a" * (padding - 2) + "😊é"
    assert cells(f"text\n{text}") == [[text]]


def test_a_pipe_is_refused():
    reading, writing = os.pipe()
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe, pytest.raises(Refusal, match="pipe"):
        Table(pipe)


def test_a_row_in_another_encoding_is_reported():
    content = ("id,text\n" + f"1,{'café au lait ' * 50}\n" * 1_000).encode() + "2,déjà\n3,fine\n".encode("cp1252")
    assert cells(content)[-2:] == ["unreadable characters", ["3", "fine"]]


def test_a_comma_stays_in_the_text_of_a_semicolon_file():
    assert messages("id;text\n7;Charged twice, please refund") == [
        Incoming("Charged twice, please refund", external_id="7")
    ]


@pytest.mark.parametrize("header", ["text", "Feedback", "What went wrong?"])
def test_a_single_column_keeps_its_commas(header):
    texts = ["Charged twice, please refund", "Late, again", "Slow, but it works", '"Great" app, thanks']
    assert cells("\n".join([header, *texts])) == [[text] for text in texts]


@pytest.mark.parametrize("header", ["id,text", "Nr,Antwort"])
@pytest.mark.parametrize("top", ["sep=,\n", "\n,\n", "Feedback\n\n", "Survey report,\nExported 2027-01-02,\n,\n"])
def test_lines_above_the_header_and_blank_rows_are_skipped(top, header):
    content = f"{top}{header}\n1,Late\n\n , \n2,Broken\n3,Lost\n"
    assert table(content).columns == header.split(",")
    assert cells(content) == [["1", "Late"], ["2", "Broken"], ["3", "Lost"]]


def test_rows_are_numbered_as_in_a_spreadsheet():
    rows = [["Report"], [], ["id", "text"], [1, "two\nlines"], [], [2, "Late"]]
    for content in (as_csv(rows), as_xlsx(rows)):
        assert [row.number for row in table(content).rows()] == [4, 6]


def test_the_extra_header_rows_of_survey_tools_are_skipped():
    qualtrics = [["ResponseId", "Q1"], ["Antwort-ID", "Why?"], ['{"ImportId":"_recordId"}', "{}"], ["R_1", "Late"]]
    monkey = [
        ["Respondent ID", "Why?", "Used", ""],
        ["", "Open-Ended Response", "App", "Web"],
        ["1", "Late", "", "Web"],
    ]
    assert cells(as_csv(qualtrics)) == [["R_1", "Late"]]
    assert cells(as_csv(monkey)) == [["1", "Late", "", "Web"]]
    assert table(as_csv(monkey)).columns == ["Respondent ID", "Why?", "Used", "Used: Web"]


def test_columns_have_unique_names_and_are_found_loosely():
    opened = table("Created At,text,text,\n1,2,3,4\n")
    assert opened.columns == ["Created At", "text", "text (2)", "Column 4"]
    assert opened.find("missing", "created_at") == "Created At"
    assert opened.find("missing") is None


@pytest.mark.parametrize(
    ("broken", "reported"),
    [
        ('2,"never closed,5', ["unclosed or stray quote"]),
        ("2,one, too many,5", ["more cells than the header"]),
        ("2,one, too many,", ["more cells than the header"]),
        ('2,"a\nso "b" c\nd",5', ["unclosed or stray quote", "part of a broken row", "part of a broken row"]),
    ],
)
@pytest.mark.parametrize("last", ["Lost", '"Lost"'])
def test_a_broken_row_costs_only_itself(broken, reported, last):
    content = f"id,text,rating\n1,Late,1\n{broken}\n3,Slow,3\n4,{last},4\n"
    assert cells(content) == [["1", "Late", "1"], *reported, ["3", "Slow", "3"], ["4", "Lost", "4"]]


def test_two_stray_quotes_do_not_swallow_the_rows_between_them():
    content = 'id,text,rating\n1,Late,"1\n2,Slow,2\n3,Screen is 5",3\n'
    assert cells(content) == ["unclosed or stray quote", ["2", "Slow", "2"], ["3", 'Screen is 5"', "3"]]


@pytest.mark.parametrize("position", [0, 1, 3])
def test_a_bad_json_line_costs_only_itself(position):
    lines = ['{"text": "a"}', '{"text": "b"}', '{"text": "c"}']
    lines.insert(position, '{"text": "cut')
    expected = [["a"], ["b"], ["c"]]
    expected.insert(position, "invalid JSON")
    assert cells("\n".join(lines)) == expected


def test_json_may_wrap_its_list_and_nest_its_values():
    tickets = [{"body": "Late", "via": {"channel": "web"}}, {"body": "Lost", "tags": ["a", "b"]}]
    content = json.dumps({"links": [{"next": None}], "message": "ok", "data": {"tickets": tickets}})
    assert table(content).columns == ["body", "via.channel", "tags"]
    assert cells(content) == [["Late", "web", ""], ["Lost", "", "a|b"]]


@pytest.mark.parametrize("content", ['["Late"]', '{"text": "Late"}', '{"text": "Late", "files": [{"name": "a"}]}'])
def test_json_may_be_bare_texts_or_one_message(content):
    assert [message.text for message in messages(content)] == ["Late"]


@pytest.mark.parametrize("content", ['[{"text": "Late \\ud83d"}]', '{"text": "Late \\ud83d"}\n{"text": "a"}'])
def test_half_an_emoji_does_not_spoil_a_text(content):
    assert messages(content)[0].text.encode().startswith(b"Late")


def test_typed_cells_equal_their_csv_spelling_and_a_cover_sheet_is_passed_over():
    rows = [["id", "text", "created_at", "solved"], [7, "a\r\nb", datetime.fromisoformat("2027-01-02T09:30"), True]]
    expected = Incoming("a\nb", external_id="7", created_at=datetime(2027, 1, 2, 9, 30, tzinfo=UTC), solved=True)
    assert messages(as_xlsx([["About"], ["this"], ["export"]], [], rows)) == [expected]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n,,\n", "empty"),
        (b'id,"text\n1,Late\n', "header in row 1"),
        (b"%PDF-1.7", "PDF"),
        (bytes(range(256)) * 9, "not text"),
        (b"PK\x03\x04broken", "damaged"),
        (gzip.compress(b"text\nLate\n" * 50)[:-9], "cut short"),
        (b'[{"text": "a"}, {"text": ', "invalid near item 2"),
        (b"[" * 100_000, "nested"),
        (b'// saved\n[{"text": "a"}]', "a comment"),
        (b"[]", "no messages"),
        (b"id,text\n" + b'a","b\n' * 3_000, "unclosed quote"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(Refusal, match=cause):
        cells(content)


def test_a_gzip_bomb_is_refused(monkeypatch):
    monkeypatch.setattr(source, "ALWAYS_UNPACKED_BYTES", 1_000)
    with pytest.raises(Refusal, match="expands"):
        table(gzip.compress(b"a" * 5_000_000))


def test_a_sheet_with_a_value_in_the_far_corner_is_refused():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("AZ1000000", "stray")
    with pytest.raises(Refusal, match="cells"):
        Table(file)


def test_rows_stream_and_can_be_read_again():
    opened = table("id,text\n" + f"1,{'word ' * 400}\n" * 3_000)
    tracemalloc.start()
    assert sum(1 for _ in opened.rows()) == 3_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500_000
    assert all(one == other for one, other in zip(opened.rows(), opened.rows(), strict=True))


TEXTS = st.lists(st.sampled_from([*"ab é,;|\t\"'\n=😊", "word "]), min_size=1).map("".join).map(str.strip).filter(bool)


@seeded
@given(
    st.lists(TEXTS, min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([["text"], ["id", "text"], ["text", "rating", "id"]]),
)
def test_every_format_gives_the_same_messages(texts, separator, line_end, encoding, header):
    values = [{"id": number, "text": text, "rating": 4.5} for number, text in enumerate(texts)]
    objects = [{name: value[name] for name in header} for value in values]
    rows = [header, *(list(item.values()) for item in objects)]
    expected = [
        Incoming(item["text"], external_id=str(item["id"]) if "id" in item else None, rating=item.get("rating"))
        for item in objects
    ]
    delimited = as_csv(rows, separator, line_end).encode(encoding)
    lines = line_end.join(json.dumps(item, ensure_ascii=False) for item in objects).encode(encoding)
    document = json.dumps({"items": objects}, indent=1).encode(encoding)
    for content in (delimited, gzip.compress(delimited), lines, document, as_xlsx(rows)):
        assert messages(content) == expected


@seeded
@given(st.binary(max_size=60) | st.text('ab,;"\n{}[]:1 ', max_size=60).map(str.encode))
def test_any_bytes_are_read_or_refused(content):
    try:
        opened = table(content)
        rows = list(opened.rows())
    except Refusal:
        return
    assert all(list(row.cells) == opened.columns for row in rows)
