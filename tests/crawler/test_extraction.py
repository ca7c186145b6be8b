import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.spider.events import Extracted
from crawler.spider.extraction import read_page

URL = "https://help.example/page"
STEPS = "Open Settings, choose Security and press Reset. A link arrives by e-mail within five minutes."
LONG = " ".join(["A parcel leaves our warehouse on the working day after you order it."] * 8)
MENU = "".join(f'<li><a href="/topic/{n}">Everything on topic number {n}</a></li>' for n in range(12))
NOTICES = [
    '<div class="cookie-banner"><p>Small files make this site work, and tell us what you read.</p></div>',
    '<div id="cookie-notice"><h2>Cookie notice</h2><p>We use cookies to improve your visit.</p></div>',
    "<div><p>Your choices about cookies matter to us and our partners.</p><button>Accept all</button></div>",
    "<div>This website uses cookies to give you the best experience.</div>",
    "<p>Diese Seite verwendet Cookies, um Ihren Besuch zu verbessern.</p>",
    '<div class="consent"><h1>Your privacy</h1><p>We use cookies for statistics.</p></div>',
    f'<section id="onetrust-consent-sdk"><p>{"Our partners store and read data on your device. " * 60}</p></section>',
]


def read(body, *, title="Reset your password | Acme Help", head=""):
    return read_page(URL, f"<html><head><title>{title}</title>{head}</head><body>{body}</body></html>")


def by_url(content):
    return {article.url.removeprefix(URL): (article.title, article.text) for article in content.articles}


@pytest.mark.parametrize("notice", NOTICES)
@pytest.mark.parametrize("layout", ["{notice}{aside}", "{aside}{notice}", "<main>{notice}</main>{aside}"])
@pytest.mark.parametrize("heading", ["h1", "h2"])
def test_an_article_in_an_aside_is_found_and_the_cookie_notice_is_not(notice, layout, heading):
    aside = f"<aside><{heading}>Reset your password</{heading}><p>{STEPS}</p></aside>"

    content = read(layout.format(notice=notice, aside=aside))

    assert content.articles == (Extracted(URL, "Reset your password", STEPS),)


@pytest.mark.parametrize("notice", NOTICES)
def test_a_page_with_nothing_but_a_cookie_notice_is_not_extracted(notice):
    content = read(f'{notice}<div id="app"></div>')

    assert (content.articles, content.reason) == ((), "not extracted")


def test_an_article_about_cookies_keeps_its_text():
    content = read(
        '<main><h1>Cookies</h1><p>We use cookies to keep you signed in.</p><section id="clearing-cookies">'
        "<h2>Clearing cookies</h2>"
        "<ol><li>Open the cookie list and press <button>OK</button>.</li></ol></section></main>",
        title="Cookies | Acme",
    )

    assert content.articles[0].text == (
        "We use cookies to keep you signed in.\n\nClearing cookies\n\nOpen the cookie list and press OK."
    )


@pytest.mark.parametrize(
    "page",
    [
        '<header><h1><a href="/">Acme Help</a></h1></header><nav>{menu}</nav><main>{article}'
        '<div class="promo-banner">Half price this week only</div><p>Was this article helpful?</p></main>',
        '<div class="page with-sidebar"><div class="sidebar">{menu}</div><div>{article}</div></div>',
        "<div><ul>{menu}</ul></div><div>{article}</div><div>© 2024 Acme Ltd</div>",
        "<table><tr><td><ul>{menu}</ul></td><td>{article}</td></tr></table>",
        "<app-root><app-navbar>Acme Help</app-navbar><app-page>{article}</app-page>"
        "<app-footer>Made in Lisbon</app-footer></app-root>",
        "<article>{article}<h2>Related articles</h2><ul>{menu}</ul></article><footer>Made in Lisbon</footer>",
        '<form id="page"><div class="login"><input type="password"></div><main>{article}</main></form>',
    ],
)
def test_menus_banners_and_widgets_are_left_out(page):
    content = read(page.format(menu=MENU, article=f"<h1>Reset your password</h1><p>{STEPS}</p>"))

    assert content.articles == (Extracted(URL, "Reset your password", STEPS),)


def test_text_keeps_paragraphs_code_tables_and_callouts():
    content = read(
        '<main><h1>Reset your password<a class="headerlink" href="#top">¶</a></h1>'
        '<p>Choose <span class="menu">Settings</span>\n  and <b>Re</b>set.<br>Then wait.</p><script>track()</script>'
        '<aside class="note">Links expire.</aside><pre>if late:\n    retry()</pre>'
        "<table><tr><td>E42</td><td>Expired</td></tr></table></main>"
    )

    assert content.articles[0].text.split("\n\n") == [
        "Choose Settings and Reset.\nThen wait.",
        "Links expire.",
        "if late:\n    retry()",
        "E42 Expired",
    ]


@pytest.mark.parametrize(
    ("tab", "body"),
    [
        ("Acme Help", "<header><h1>Acme Help</h1></header><main><h1>Reset your password</h1>{text}</main>"),
        ("Acme Help | Reset your password", "<h1>Acme Help</h1><main><h2>Reset your password</h2>{text}</main>"),
        ("Reset your password – Acme", "<header><h1>Reset your password</h1></header><main>{text}</main>"),
        (
            "Reset your password - Acme",
            '<h1>Reset your password</h1><div class="article-body"><h1>Steps</h1>{text}</div>',
        ),
        ("Reset your password | Acme", "<main>{text}</main>"),
    ],
)
def test_the_title_is_the_articles_and_not_the_sites(tab, body):
    assert read(body.format(text=f"<p>{STEPS}</p>"), title=tab).articles[0].title == "Reset your password"


@pytest.mark.parametrize(
    "entries",
    [
        f"<ul>{MENU}</ul>",
        "".join(f'<article><h2><a href="/{n}">Guide {n}</a></h2><p>{STEPS}</p></article>' for n in range(4)),
        "".join(f'<a href="/{n}"><h3>Guide {n}</h3><p>{STEPS}</p></a>' for n in range(2)),
        "<ul>" + "".join(f'<li><a href="/{n}">Guide {n}</a>: {STEPS}</li>' for n in range(3)) + "</ul>",
        "".join(f'<div><h3>Guide {n}</h3><p>{STEPS}</p><a href="/{n}">Read more</a></div>' for n in range(5)),
    ],
)
@pytest.mark.parametrize("wrapper", ["main", "div"])
def test_a_listing_is_not_an_article(entries, wrapper):
    content = read(f"<{wrapper}><h1>Billing</h1><p>Invoices, refunds and plans.</p>{entries}</{wrapper}>")

    assert (content.articles, content.reason) == ((), "listing page")


def test_a_short_article_with_links_in_its_sentences_is_not_a_listing():
    content = read(
        '<main><h1>Refunds</h1><p>Ask in <a href="/a">Billing</a> or <a href="/b">by chat</a> today.</p></main>'
    )

    assert content.articles[0].text == "Ask in Billing or by chat today."


@pytest.mark.parametrize(
    "pair",
    [
        "<h2>{}</h2><p>{}</p>",
        "<details><summary>{}</summary><p>{}</p></details>",
        "<details><summary><h3>{}</h3><span>+</span></summary>{}</details>",
        "<dl><dt>{}</dt><dd>{}</dd></dl>",
        "<p><strong>Q: {}</strong></p><p>{}</p>",
        '<div><button aria-expanded="false">{}</button><div hidden>{}</div></div>',
    ],
)
def test_a_faq_page_gives_one_article_per_question(pair):
    pairs = pair.format("Can I get a refund?", "Within 30 days.") + pair.format("Do you ship abroad?", "To the EU.")

    assert by_url(read(f"<main><h1>FAQ</h1><p>What people ask us most.</p>{pairs}</main>")) == {
        "#can-i-get-a-refund": ("Can I get a refund?", "Within 30 days."),
        "#do-you-ship-abroad": ("Do you ship abroad?", "To the EU."),
    }


def test_a_questions_address_survives_reordering_and_never_collides():
    refund = '<h3 id="refund-rules">Can I get a refund?</h3><p>Within 30 days.</p>'
    prices = (
        "<h2>Pro</h2><h3 id='q{}'>How much?</h3><p>Ten euros.</p><h2>Team</h2><h3>How much?</h3><p>Fifty euros.</p>"
    )

    before = by_url(read(f"<main><h1>FAQ</h1>{refund}{prices.format(2)}</main>"))
    after = by_url(read(f"<main><h1>FAQ</h1>{prices.format(1)}{refund}</main>"))

    assert before == after
    assert set(before) == {"#refund-rules", "#how-much", "#how-much~2"}


def test_schema_org_questions_are_read_as_plain_text_and_broken_data_is_ignored():
    question = {"@type": "Question", "name": "Is it free?", "acceptedAnswer": {"text": "<p>Yes &amp; always.</p>"}}
    data = json.dumps([{"@graph": [{"@type": ["WebPage", "FAQPage"], "mainEntity": question}]}])
    head = f'<script type="application/ld+json">{{broken</script><script type="application/ld+json">{data}</script>'

    assert by_url(read('<div id="app"></div>', head=head)) == {"#is-it-free": ("Is it free?", "Yes & always.")}


def test_an_article_with_a_faq_section_keeps_its_own_body():
    articles = by_url(
        read(
            f"<main><h1>Delivery</h1><p>{LONG}</p><h2>Frequently asked questions</h2>"
            "<h3>Is it tracked?</h3><p>Always.</p><h3>On Sundays?</h3><p>Never.</p><h2>Carriers</h2><p>Two.</p></main>"
        )
    )

    assert articles.pop("")[1].startswith(LONG)
    assert articles == {"#is-it-tracked": ("Is it tracked?", "Always."), "#on-sundays": ("On Sundays?", "Never.")}


def test_an_article_with_a_few_question_headings_is_not_split():
    content = read(
        f"<main><h1>Security questions</h1><p>{LONG}</p><h2>Why?</h2><p>Safety.</p><h2>How?</h2><p>So.</p></main>"
    )

    assert list(by_url(content)) == [""]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('<main><h1>Sign in</h1><form>Your e-mail and password<input type="password"></form></main>', "sign-in page"),
        ("<main><h1>Page not found</h1><p>It may have moved, or never have existed.</p></main>", "not extracted"),
        ("<noscript>You need to enable JavaScript to run this app.</noscript>", "not extracted"),
    ],
)
def test_a_page_that_stands_in_for_an_article_is_not_one(body, reason):
    content = read(body)

    assert (content.articles, content.reason) == ((), reason)


TAGS = ["main", "article", "aside", "h1", "h2", "p", "pre", "details", "summary", "dt", "button", "x-y", "b", "div"]
PIECES = [
    *(f"<{slash}{tag}>" for tag in TAGS for slash in ("", "/")),
    *("FAQ", "Why?", STEPS, "We use cookies", "&#0;&#1;\x0c", "</html>", '<a href="/a">', '<a href="http://[">'),
    *('<div class="article-body">', '<x-y class="&#1;">', '<base href="//[">', "<h2>Related</h2>", "<a:b>"),
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_markup_gives_either_articles_with_distinct_addresses_or_a_reason(pieces):
    content = read_page(URL, "".join(pieces))

    assert bool(content.articles) != bool(content.reason)
    assert len(by_url(content)) == len(content.articles)
    assert all(article.title and article.text.strip() for article in content.articles)
