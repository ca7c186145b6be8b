"""Find the title and body of a help page."""

import re
from dataclasses import dataclass

from lxml.cssselect import CSSSelector
from lxml.html import HtmlElement

from crawler.spider.addresses import absolute
from crawler.spider.boilerplate import remove_furniture, remove_notices, remove_related
from crawler.spider.events import Extracted
from crawler.spider.faq import declared_questions, split_questions
from crawler.spider.listings import is_listing
from crawler.spider.text import BLOCKS, HEADINGS, Paragraph, measure, paragraphs, parse, slug, text_of, tidy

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
    remove_notices(root)
    remove_furniture(root, authored=root)
    return split_questions(url, tidy(title), without_title(paragraphs(root), title), [])


def extract(url: str, root: HtmlElement) -> tuple[tuple[Extracted, ...], str]:
    declared = declared_questions(root)
    tab_title = tidy(root.xpath("string(//title)") or root.xpath("string(//meta[@property='og:title']/@content)"))
    remove_notices(root)
    authored = authored_body(root)
    asks_password = bool(root.xpath("//input[@type='password']"))
    page_headings = [text_of(heading) for heading in root.iter("h1", "h2")]
    remove_furniture(root, authored)
    content = authored if authored is not None else main_content(root)
    title = find_title(root, content, page_headings, tab_title)
    remove_related(content)
    body = without_title(paragraphs(content), title)
    length = sum(len(paragraph.text) for paragraph in body if paragraph.block.tag not in HEADINGS)

    if asks_password and authored is None and length < MAX_SIGN_IN_LENGTH and root.xpath("//input[@type='password']"):
        return (), SIGN_IN_PAGE
    if is_listing(content, authored=authored is not None):
        return split_questions(url, title, [], declared), "" if declared else LISTING_PAGE
    if length < MIN_BODY_LENGTH or ERROR_TITLE.fullmatch(title):
        body = []
    articles = split_questions(url, title, body, declared)
    return articles, "" if articles else NOT_EXTRACTED


def authored_body(root: HtmlElement) -> HtmlElement | None:
    """Several marked bodies side by side are the teasers of a listing."""
    marked = [element for element in AUTHORED_BODY(root) if element.text_content().strip()]
    if not marked:
        return None
    nested = set(marked[0].iter())
    return marked[0] if nested.issuperset(marked) else None


def main_content(root: HtmlElement) -> HtmlElement:
    sizes = measure(root)
    mains = [main for main in MAIN(root) if sizes[main].text]
    content = max(mains, key=lambda main: sizes[main].text, default=root)
    article = max(content.iter("article"), key=lambda article: sizes[article].prose, default=None)
    if (
        article is not None
        and sizes[article].prose > sizes[content].prose / 2
        and not sizes[article].linked > sizes[article].prose
    ):
        return article
    if mains:
        return content
    while True:
        # Stop at the level of the title: what stands beside it belongs to the article.
        if any(child.tag in ("h1", "h2", "p") and sizes[child].text for child in content):
            return content
        widest = max(content, key=lambda child: sizes[child].text, default=None)
        if widest is None or widest.tag not in BLOCKS or sizes[widest].text < MAIN_SHARE * sizes[content].text:
            return content
        content = widest


def find_title(root: HtmlElement, content: HtmlElement, page_headings: list[str], tab_title: str) -> str:
    """A heading beats the tab's title, which carries the site's name; but an <h1> may be the site's logo."""
    tab_parts = TITLE_SEPARATOR.split(tab_title)
    remaining = [text for heading in root.iter("h1") if (text := text_of(heading))]
    opening = next((text for heading in content.iter(*HEADINGS) if (text := text_of(heading))), "")
    if opening and (opening in remaining[:1] or opening == tab_parts[0]):
        return opening
    for heading in (*remaining, *page_headings):
        if heading and slug(tab_title).startswith(slug(heading)) and len(heading) >= len(tab_parts[0]):
            return heading
    if opening and (opening in remaining or opening in tab_parts):
        return opening
    return next(iter(remaining), "") or tab_parts[0] or opening


def without_title(body: list[Paragraph], title: str) -> list[Paragraph]:
    index = next((index for index, paragraph in enumerate(body) if tidy(paragraph.text) == title), None)
    return body if index is None else body[:index] + body[index + 1 :]
