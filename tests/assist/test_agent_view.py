from playwright.sync_api import expect

from assist.models import ArticleLink
from feedback.incoming import Incoming
from feedback.models import Message
from tests.helpers import ARTICLES, add_articles, receive, result_of, work

MARKUP = "<img src=x onerror=alert(1)>"


def test_an_agent_pastes_a_text_and_nothing_is_stored(browse):
    add_articles()
    page = browse("agent", "/")
    expect(page.get_by_role("textbox")).to_be_focused()
    page.keyboard.type("How do I reset my password?")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#panel a").first).to_have_text("Reset your password")
    expect(page.locator("#panel")).to_contain_text("Precision is not measured yet")
    assert not Message.objects.exists()


def test_the_view_works_at_320_pixels_and_by_keyboard(browse):
    add_articles()
    (message,) = receive("I was charged twice, see https://shop.example/" + "x" * 200)
    page = browse("agent", message.get_absolute_url())
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320

    page.locator("#panel a").first.focus()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Used", pressed=True)).to_be_visible()
    assert ArticleLink.objects.values_list("article", "helpful").get() == ("double-charge", True)

    page.locator("summary", has_text="Correct intent").press("Enter")
    page.get_by_label("pricing query").press("Space")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".chip.sure", has_text="pricing query")).to_contain_text("by a person")


def test_customer_and_article_text_stays_text(login):
    add_articles([("x", MARKUP, f"Charged twice? &lt;script&gt; {MARKUP}"), *ARTICLES])
    (message,) = receive(Incoming(subject=MARKUP, text="Charged twice &lt;script&gt;", fields={MARKUP: MARKUP}))
    for url in (message.get_absolute_url(), "/agent/"):
        content = login("agent").get(url).content.decode()
        assert "&lt;img src=x" in content
        assert MARKUP not in content


def test_without_an_answer_the_view_says_so_and_shows_similar_tickets(login):
    add_articles()
    receive(Incoming(text="The smoke alarm beeps all night", article_ids=("hours",)))
    (message,) = receive("My fire alarm keeps making a noise")
    content = login("agent").get(message.get_absolute_url()).content.decode()
    assert "No article clearly answers this" in content
    assert "The smoke alarm beeps all night" in content


def test_agents_verdicts_change_the_next_suggestion(login):
    add_articles()
    text = "The second payment for my parcel has not come back"
    (first,) = receive(text)
    favourite, runner_up = (suggestion["article_id"] for suggestion in result_of(first)["suggestions"][:2])
    login("agent").post(first.get_absolute_url(), {"not_helpful": favourite})
    login("agent").post(first.get_absolute_url(), {"used": runner_up})
    work()
    assert result_of(receive(text)[0])["suggestions"][0]["article_id"] == runner_up


def test_links_imported_before_their_articles_count_once_those_arrive(voc):
    questions = ["The gate is locked", "Gate still locked at ten", "Why is the gate locked?", "Found the gate locked"]
    receive(*(Incoming(text=text, article_ids=("https://help.example.com/hours",)) for text in questions))
    add_articles()
    assert result_of(receive("Your gate was locked")[0])["suggestions"][0]["article_id"] == "hours"
