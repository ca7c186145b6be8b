"""Find the title and body of a help page."""

import re
from dataclasses import dataclass

from lxml.cssselect import CSSSelector
from lxml.html import HtmlElement

from crawler.spider.addresses import absolute
from crawler.spider.boilerplate import remove_furniture, remove_menus, remove_related
from crawler.spider.events import Extracted
from crawler.spider.faq import declared_questions, split_questions
from crawler.spider.listings import is_listing
from crawler.spider.notices import remove_notices
from crawler.spider.text import (
    BLOCKS,
    HEADINGS,
    Paragraph,
    measure,
    paragraphs,
    parse,
    prose_length,
    simplify,
    slug,
    text_of,
    tidy,
)

LISTING_PAGE = "listing page"
NOT_EXTRACTED = "not extracted"
SIGN_IN_PAGE = "sign-in page"

# How schema.org, Zendesk, Freshdesk, Intercom, Help Scout, Chatwoot, Docusaurus and WordPress mark an article's body.
AUTHORED_BODY = CSSSelector(
    "[itemprop=articleBody], .article-body, .fw-content--single-article, .article_body, #fullArticle,"
    " #cw-article-content, .theme-doc-markdown, .entry-content"
)
MAIN = CSSSelector("main, [role=main]")
TITLE_SEPARATOR = re.compile(r" [|–—·•»:-]{1,2} ")
ERROR_TITLE = re.compile(r"((error )?404\W*)?((page|article) not found|not found)?|just a moment\W*", re.I)
MAIN_SHARE = 0.8  # An element with this much of the prose is the content, and its siblings are not.
MIN_BODY_LENGTH = 15  # Shorter than this is "Loading…".
MAX_SIGN_IN_LENGTH = 400
MAX_TITLE_LENGTH = 300  # Anything longer is a heading that was never closed.


@dataclass(frozen=True)
class Content:
    articles: tuple[Extracted, ...]
    reason: str
    base: str  # What `links` and `canonical` are relative to.
    links: list[str]
    canonical: str


def read_page(url: str, markup: str) -> Content:
    root = parse(markup)
    base = absolute(url, root.xpath("string(//base/@href)")) or url
    canonical = str(root.xpath("string(//link[@rel='canonical']/@href)"))
    links = [str(link) for link in root.xpath("//a/@href | //area/@href | //frame/@src | //link[@rel='next']/@href")]
    refresh = root.xpath("string(//head/meta[translate(@http-equiv, 'REFSH', 'refsh')='refresh']/@content)")
    if target := re.match(r"\s*\d\s*;\s*url\s*=\s*['\"]?([^'\"]+)", refresh, re.I):
        return Content((), "redirect page", base, [target[1]], "")
    articles, reason = extract(url, root)
    return Content(articles, reason, base, list({*links, canonical}), canonical)


def articles_in_body(url: str, title: str, markup: str) -> tuple[Extracted, ...]:
    """For an API, which gives the title and the body without a page around them."""
    root = parse(f"<article>{markup}</article>")
    simplify(root)
    remove_furniture(root, authored=root)
    return split_questions(url, tidy(title), without_title(paragraphs(root), title), [])


def extract(url: str, root: HtmlElement) -> tuple[tuple[Extracted, ...], str]:
    declared = declared_questions(root)
    tab_title = tidy(root.xpath("string(//title)") or root.xpath("string(//meta[@property='og:title']/@content)"))
    simplify(root)
    remove_notices(root)
    authored = authored_body(root)
    page_headings = headings_in(root, "h1", "h2")
    remove_furniture(root, authored)
    landmark = authored if authored is not None else main_landmark(root)
    content = landmark if landmark is not None else densest_block(root)
    title = find_title(root, content, page_headings, tab_title[:MAX_TITLE_LENGTH])[:MAX_TITLE_LENGTH]
    remove_related(content)
    listing = is_listing(content, authored=authored is not None)
    if landmark is None:
        remove_menus(content)
    body = without_title(paragraphs(content), title)

    if authored is None and prose_length(body) < MAX_SIGN_IN_LENGTH and content.xpath(".//input[@type='password']"):
        return (), SIGN_IN_PAGE
    if listing or prose_length(body) < MIN_BODY_LENGTH or ERROR_TITLE.fullmatch(title):
        body = []
    if articles := split_questions(url, title, body, declared):
        return articles, ""
    return (), LISTING_PAGE if listing else NOT_EXTRACTED


def authored_body(root: HtmlElement) -> HtmlElement | None:
    """Several marked bodies side by side are the teasers of a listing."""
    marked = [element for element in AUTHORED_BODY(root) if element.text_content().strip()]
    if not marked:
        return None
    nested = set(marked[0].iter())
    return marked[0] if nested.issuperset(marked) else None


def main_landmark(root: HtmlElement) -> HtmlElement | None:
    """The <article> that has most of the prose, or else <main>, unless the text is mostly elsewhere."""
    sizes = measure(root)
    main = max(MAIN(root), key=lambda main: sizes[main].text, default=None)
    if main is not None and main.find(".//h1") is None and sizes[main].text <= sizes[root].text * (1 - MAIN_SHARE):
        main = None
    around = root if main is None else main
    article = max(around.iter("article"), key=lambda article: sizes[article].prose, default=None)
    if article is None or sizes[article].prose <= max(sizes[around].prose / 2, sizes[article].linked):
        return main
    is_teaser = article.xpath(".//h2/a[@href and not(starts-with(@href, '#'))]") and article.find(".//h1") is None
    return main if is_teaser else article


def densest_block(root: HtmlElement) -> HtmlElement:
    if (title := root.find(".//h1")) is not None:
        remove_menus(root, before=title)
    sizes = measure(root)
    content = root
    # Stop at the level of the title or the text: what stands beside them belongs to the article.
    while not any(child.tag in ("h1", "h2", "p") and sizes[child].text for child in content):
        widest = max(content, key=lambda child: sizes[child].text, default=None)
        if widest is None or widest.tag not in BLOCKS or sizes[widest].text < MAIN_SHARE * sizes[content].text:
            break
        if any(headings_in(sibling, "h1", "h2") for sibling in widest.itersiblings(preceding=True)):
            break
        content = widest
    return content


def find_title(root: HtmlElement, content: HtmlElement, page_headings: list[str], tab_title: str) -> str:
    """A heading beats the tab's title, which carries the site's name; but an <h1> may be a logo or a section."""
    tab_parts = TITLE_SEPARATOR.split(tab_title)
    tab_slug = slug(tab_title)

    def opening_the_tab(headings: list[str]) -> list[str]:
        return [text for text in headings if len(text) >= len(tab_parts[0]) and tab_slug.startswith(slug(text))]

    first = headings_in(content, *HEADINGS)[:1]
    own, outside_furniture = headings_in(content, "h1"), headings_in(root, "h1")
    if len(tab_parts) == 1:  # The tab may hold nothing but the site's name.
        best_first = [own, outside_furniture, tab_parts, first]
    else:
        in_tab = [text for text in first if text in tab_parts]
        best_first = [
            in_tab,
            opening_the_tab(outside_furniture),
            own,
            opening_the_tab(page_headings),
            outside_furniture,
            tab_parts,
        ]
    return next((text for candidates in best_first for text in candidates if text), "")


def headings_in(element: HtmlElement, *tags: str) -> list[str]:
    return [text for heading in element.iter(*tags) if (text := text_of(heading))]


def without_title(body: list[Paragraph], title: str) -> list[Paragraph]:
    index = next((index for index, paragraph in enumerate(body) if tidy(paragraph.text) == title), None)
    return body if index is None else body[:index] + body[index + 1 :]
