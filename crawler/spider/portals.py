"""Read Zendesk Guide and Chatwoot portals through their public APIs."""

import json
import re
from collections.abc import AsyncIterator
from itertools import count
from typing import Any
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from scrapy.http import Response

from crawler.spider import limits
from crawler.spider.addresses import absolute, origin_of
from crawler.spider.events import Page
from crawler.spider.extraction import NOT_EXTRACTED, articles_in_body
from crawler.spider.fetching import Failure, Fetcher, GiveUp

LOCALE = r"[a-z]{2,3}(?:[-_][a-z0-9]{2,4})?"
ZENDESK_PATH = re.compile(rf"/hc(?P<locale>/{LOCALE})?(?:(?P<part>/(?:categories|sections)/\d+)[^/]*)?/?", re.I)
CHATWOOT_PATH = re.compile(
    rf"(?P<portal>/hc/[^/]+)/(?P<locale>{LOCALE})(?:/categories/(?P<category>[^/]+))?(?:/articles)?/?", re.I
)
PAGE_SIZE = 100  # The most that either API gives.
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


class NoPortal(Exception):
    """The address has no API behind it."""


async def portal_pages(start: Response | Failure, fetcher: Fetcher) -> AsyncIterator[Page]:
    """Every published article. Raises NoPortal before the first one, or GiveUp if the list breaks off."""
    origin, path = origin_of(start.url), urlsplit(start.url).path
    if path == "/" and start.status == 403:
        path = "/hc"  # Zendesk often refuses robots its pages, and with them the redirect to /hc, but not its API.
    if match := ZENDESK_PATH.fullmatch(path):
        pages = zendesk_pages(origin, match, fetcher)
    elif match := CHATWOOT_PATH.fullmatch(path):
        pages = chatwoot_pages(origin, match, fetcher)
    else:
        raise NoPortal
    read = 0
    try:
        async for page in pages:
            read += 1
            if read > limits.MAX_PAGES:
                raise GiveUp(f"The portal has more than {limits.MAX_PAGES:,} articles.")
            yield page
    except (KeyError, TypeError, AttributeError) as error:
        if not read:
            raise NoPortal from error  # Such as an old Chatwoot, whose list has no links.
        raise GiveUp("The portal's API answered in a format that is not known.") from error


async def zendesk_pages(origin: str, match: re.Match[str], fetcher: Fetcher) -> AsyncIterator[Page]:
    endpoint = f"{origin}/api/v2/help_center{(match['locale'] or '').lower()}{match['part'] or ''}/articles"
    query = f"page[size]={PAGE_SIZE}"
    asked: set[str] = set()
    while query not in asked:
        listing = await read_listing(f"{endpoint}?{query}", fetcher, first=not asked)
        asked.add(query)
        for article in listing["articles"]:
            if not article.get("draft") and not article.get("user_segment_id"):
                yield article_page(origin, article["html_url"], article["title"], article["body"] or "")
        following = listing["links"]["next"] if listing.get("meta", {}).get("has_more") else listing.get("next_page")
        if not following:
            return
        # The link may name the account's zendesk.com host, which is not the site that the admin entered.
        query = urlsplit(following).query
    raise GiveUp("The portal's API repeats a page.")


async def chatwoot_pages(origin: str, match: re.Match[str], fetcher: Fetcher) -> AsyncIterator[Page]:
    endpoint = f"{origin}{match['portal']}/{match['locale']}/articles.json"
    seen: set[str] = set()
    for number in count(1):
        listing = await read_listing(f"{endpoint}?page={number}&per_page={PAGE_SIZE}", fetcher, first=number == 1)
        fresh = [article for article in listing["payload"] if article["link"] not in seen]
        for article in fresh:
            seen.add(article["link"])
            # The API has a route for each category, but lists the whole portal there too.
            if match["category"] in (None, (article.get("category") or {}).get("slug")):
                yield article_page(origin, article["link"], article["title"], MARKDOWN.render(article["content"] or ""))
        if len(seen) >= listing["meta"]["articles_count"]:
            return
        if not fresh:
            raise GiveUp("The portal's API listed fewer articles than it has.")


async def read_listing(url: str, fetcher: Fetcher, *, first: bool) -> Any:
    # A hundred articles share one answer, so it gets more room than a page.
    answer = await fetcher.get(url, max_bytes=limits.MAX_SITEMAP_BYTES)
    if isinstance(answer, Failure):
        if first and not answer.outage:
            raise NoPortal
        raise GiveUp(f"The portal's API could not be read: {answer.reason}.")
    try:
        return json.loads(answer.body)
    except ValueError as error:
        if first:
            raise NoPortal from error
        raise GiveUp("The portal's API did not answer with JSON.") from error


def article_page(origin: str, link: str, title: str, body: str) -> Page:
    url = absolute(origin + "/", link)
    if not url:
        raise GiveUp("The portal's API listed an article without a web address.")
    articles = articles_in_body(url, title, body)
    return Page(url, "", "", (), articles, "" if articles else NOT_EXTRACTED)
