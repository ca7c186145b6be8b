import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feedback.cleaning import FOREIGN, MAX_CLEAN_CHARS, NO_CONTENT, clean, mask_cards, plain_text, without_contacts

seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)
PROBLEM = "The export stops at row 500."


@pytest.mark.parametrize(
    "text",
    [
        *("https://shop.example/orders/81", "4471", "👍", "", " \n", "...", "ok", "the", "Hi there!", "Good morning"),
        *("ana@example.com", "@support", "<p>&nbsp;</p>", "+44 20 7946 0958", "N/A"),
    ],
)
def test_a_text_that_says_nothing_is_marked(text):
    cleaned = clean("", text)
    assert (cleaned.skip_reason, cleaned.language) == (NO_CONTENT, "")


@pytest.mark.parametrize(
    "text",
    [
        *("refund", "great", "thanks!", "Hi\nThanks", "no", "pls cancel asap", "café latte price", "𝐠𝐫𝐞𝐚𝐭 𝐚𝐩𝐩"),
        *(
            "flight to Los Angeles via Las Vegas",
            "broken again ¯\\_(ツ)_/¯",
            "Why does the app show 無法連線 to my users?",
        ),
    ],
)
def test_a_short_english_text_is_not_skipped(text):
    cleaned = clean("", text)
    assert (cleaned.skip_reason, cleaned.language) == ("", "en")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Wo ist meine Bestellung?", "de"),
        ("Où est ma commande ?", "fr"),
        ("Quiero cancelar mi suscripción", "es"),
        ("Где мой заказ", "ru"),
        ("退款", "zh"),
    ],
)
def test_another_language_is_skipped_unless_the_encoder_reads_it(text, language):
    assert (clean("", text).language, clean("", text).skip_reason) == (language, FOREIGN)
    assert clean("", text, multilingual=True).skip_reason == ""


def test_english_traffic_never_loads_the_detector():
    script = "import sys; from feedback.cleaning import clean; clean('', 'cancel order'); print(*sys.modules)"
    root = Path(__file__).parents[2]
    loaded = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True, check=True)
    assert {"py3langid", "numpy", "django"}.isdisjoint(loaded.stdout.split())


def test_both_problems_survive_the_removal_of_a_signature():
    text = "Two problems:\n\nLogin fails\n\nInvoice is wrong\n\nThanks, Ana"
    assert clean("", text).text == "Two problems:\n\nLogin fails\n\nInvoice is wrong"


@pytest.mark.parametrize(
    "text",
    [
        "Hi team,\n\n{}\n\nBest regards,\nAna Silva\nHead of Sales | Acme Ltd\nTel: +44 20 7946 0958\nacme.com",
        "Dear Sir or Madam,\r\n{}\r\n-- \r\nAna Silva\r\n",
        "{}\n\nSent from my iPhone",
        "{}\n\nOn Mon, 4 Jan 2027 at 09:00, Support <help@example.com> wrote:\n> Have you restarted?\n> Bo",
        "{}\n\nOn Mon, 4 Jan 2027 at 09:00, Support <\nhelp@example.com> wrote:\n\n> Have you restarted?",
        "{}\n\nOn 4 Jan 2027, Support wrote:\nHave you restarted?",
        "On 4 Jan 2027, Support wrote:\n> What happens?\n\n{}",
        "{}\n\n-----Original Message-----\nHave you restarted?",
        "{}\n________________\nFrom: Support\nSent: Monday\nTo: Ana\nSubject: Export\n\nHave you restarted?",
        "{}\n\nThis email and its attachments are confidential.\nDelete it if it came in error.",
        "<html><style>p {{color: red}}</style><div style='display:none'>Preview</div><p>{}<o:p></o:p></p></html>",
        "<div>{}</div><div>On 4 Jan 2027, Bo wrote:<br></div><blockquote><p>Have you restarted?</p></blockquote>",
        "> {}",
        "On 4 Jan 2027, Ana wrote:\n> Hello,\n> {}",
        "---------- Forwarded message ---------\nFrom: Ana <ana@example.com>\nDate: Monday\nSubject: x\n\n{}",
        "From: Ana\nSent: Monday\nTo: Support\n\n{}",
    ],
)
def test_only_the_customers_words_remain(text):
    assert clean("", text.format(PROBLEM)).text == PROBLEM


@pytest.mark.parametrize(
    "text",
    [
        "> Which plan?\nPro.\n> What happens?\n{}",
        "It broke.\nThanks,\nAna\n\nP.S. {}",
        "It broke.\nThanks\n{}",
        "It broke.\n--\n{}",
        "Hi, {}\nPlease look.",
        "It broke.\nThanks for nothing. {}",
        "I get this error:\n> {}",
        "<p>I get this error:</p><blockquote>{}</blockquote>",
        "FYI\n\nBegin forwarded message:\n\n> From: Ana\n> {}",
        "It broke.\nThis message is marked confidential in my inbox. {}",
        "It broke.\nOn Monday your agent wrote:\nall is well\n{}",
        "It broke.\nOn 3 May I wrote:\n{}",
        "My trip\nFrom: London\nTo: Paris\nDate: 3 May\n{}",
    ],
)
def test_the_customers_words_are_never_lost(text):
    assert PROBLEM in clean("", text.format(PROBLEM)).text


def test_a_forward_keeps_the_earlier_message_that_a_reply_drops():
    text = f"See below\n\nFrom: Ana\nSent: Monday\nSubject: Export\n\n{PROBLEM}"
    assert clean("FW: Export", text).text == f"Export\nSee below\n\n{PROBLEM}"
    assert clean("RE: Export", text).text == "Export\nSee below"


def test_a_shouted_complaint_is_not_taken_for_a_name():
    assert clean("", "HI CHARGED TWICE\nThanks\nSTILL WAITING").text == "HI CHARGED TWICE\nSTILL WAITING"


@pytest.mark.parametrize(
    ("subject", "text", "expected"),
    [
        ("RE: Fwd: Late order", "Still waiting", "Late order\nStill waiting"),
        ("Late order", "Hi,\nlate order again", "late order again"),
        ("My order is la...", "My order is late", "My order is late"),
        ("App", "Apple Pay fails", "App\nApple Pay fails"),
        ("Refund", "", "Refund"),
        ("(no subject)", "Refund", "Refund"),
    ],
)
def test_the_subject_leads_once(subject, text, expected):
    assert clean(subject, text).text == expected


@pytest.mark.parametrize(
    "words", ["a < b and c > d", "Ana <name@example.com>", "<no subject>", "x?a=1&copy=2", "I <3 it"]
)
def test_angle_brackets_that_are_no_markup_survive(words):
    assert plain_text(words) == words
    assert plain_text(f"<p>It says {words.replace('&', '&amp;')}</p>") == f"It says {words}"


def test_html_reads_as_paragraphs_lists_and_rows():
    page = (
        "<h1>Re<b>set</b></h1><div>Open\n <a href='/x'>Settings</a> &amp; wait.<br>Then:</div>"
        "<ul><li><p>One</p></li><li>Two</li></ul><table><tr><td>a</td><td>b</td></tr></table><script>x<y</script>"
    )
    assert plain_text(page) == "Reset\n\nOpen Settings & wait.\nThen:\n\n- One\n\n- Two\n\na b"


@pytest.mark.parametrize("filler", ["More words. ", "<div>", "<a b", "> q\n"])
def test_a_huge_message_gives_its_start(filler):
    cleaned = clean("", f"<p>{PROBLEM}</p>" + filler * (1_000_000 // len(filler)))
    assert cleaned.text.startswith(PROBLEM)
    assert len(cleaned.text) <= MAX_CLEAN_CHARS


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("card 4111111111111111.", "card ************1111."),
        ("5555-5555-5555-4444 12/27", "****-****-****-4444 12/27"),
        ("3782 822463 10005", "**** ****** *0005"),
        ("until 2027 4111 1111 1111 1111 123", "until 2027 **** **** **** 1111 123"),
        ("4242 4242 4242 4242 4111 1111 1111 1111", "**** **** **** 4242 **** **** **** 1111"),
    ],
)
def test_a_card_keeps_only_its_last_four_digits(text, masked):
    assert mask_cards(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        *("4111111111111112", "1234567812345670", "+49 4111 1111 1111", "order number 4111111111111111"),
        *("9400 4111 1111 1111 1111 00", "FR76 3000 4111 1111 1111 1111 189", "1Z4111111111111111", "490154203237518"),
    ],
)
def test_other_long_numbers_stay(text):
    assert mask_cards(text) == text


def test_contacts_go_and_other_details_stay():
    text = "@shop mail a.b+c@example.co.uk, (555) 010-7788 or www.example.com/x on 2027-01-02 of error 0x80 in 115.2.1"
    assert without_contacts(text).split() == [
        "mail",
        ",",
        "or",
        "on",
        "2027-01-02",
        "of",
        "error",
        "0x80",
        "in",
        "115.2.1",
    ]


PIECES = st.sampled_from(["\n", "> ", "<p>", "</p>", "<br>", "<", "&amp;", "Hi", "Thanks", "--", "From: a", " ", "é"])


@seeded
@given(st.text(max_size=20), st.lists(PIECES | st.text(st.characters(), max_size=8)).map("".join))
def test_any_text_cleans_to_something_that_can_be_stored(subject, text):
    cleaned = clean(subject, text)
    assert b"\0" not in cleaned.text.encode()
    assert cleaned.text == cleaned.text.strip()
    assert (cleaned.language == "") == (cleaned.skip_reason == NO_CONTENT)


@seeded
@given(st.lists(st.sampled_from(["", "Hi", "Thanks, Ana", "--", "> old", "Regards", "Acme Ltd"])), st.data())
def test_a_sentence_survives_among_any_courtesies(lines, data):
    lines.insert(data.draw(st.integers(0, len(lines))), PROBLEM)
    assert PROBLEM in clean("", "\n".join(lines)).text


@seeded
@given(st.lists(st.sampled_from(["4111 1111 1111 1111", "4242", "4242 4242 4242 4242", "4111111111111111", "9400"])))
def test_masking_twice_changes_nothing_more(numbers):
    masked = mask_cards(" ".join(numbers))
    assert mask_cards(masked) == masked
