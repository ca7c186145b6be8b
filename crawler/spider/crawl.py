"""Walk a help site breadth first, and judge whether all of it was seen."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Iterable, Mapping
from urllib.parse import urlsplit

from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import IGNORED_EXTENSIONS

from crawler.spider import limits
from crawler.spider.addresses import Site, folder_of, is_sign_in, origin_of, page_key, without_tracking
from crawler.spider.duplicates import Originals, without_validators
from crawler.spider.events import Event, Finished, KnownPage, Page, Skipped, Unchanged
from crawler.spider.extraction import SIGN_IN_PAGE, read_page
from crawler.spider.fetching import NEEDS_LOGIN, Failure, Fetcher, GiveUp, header, redirected_away
from crawler.spider.frontier import Frontier
from crawler.spider.portals import NoPortal, portal_pages
from crawler.spider.sitemaps import read_sitemaps

NOT_HTML = "not HTML"
FILE_ENDINGS = tuple(f".{ending}" for ending in IGNORED_EXTENSIONS if ending != "js")  # "Node.js" can be a page.
READ_AHEAD = 2 * limits.CONNECTIONS
REASONS_SHOWN = 3

Answer = Response | Failure


class Crawl:
    def __init__(self, site: Site, known: Mapping[str, KnownPage], fetcher: Fetcher) -> None:
        self.site = site
        self.known = known
        self.had_articles = {url for url, page in known.items() if page.fingerprints}
        self.fetcher = fetcher
        self.frontier = Frontier(known, on_limit=self.doubt)
        self.originals = Originals()
        self.read: set[str] = set()  # Page keys.
        self.awaiting_canonical: list[tuple[Page, str]] = []
        self.emptied: list[Page] = []  # They had articles, and now answer without any.
        self.doubts: dict[str, None] = {}  # Why the crawl is not complete, in order and once each.
        self.start_failed = False
        self.failures_in_a_row = 0

    async def run(self) -> AsyncIterator[Event]:
        has_articles = False
        try:
            async for event in self.read_site():
                has_articles |= isinstance(event, Unchanged) or (isinstance(event, Page) and bool(event.articles))
                yield event
        except GiveUp as error:
            self.doubt(str(error))
        if not has_articles and not self.doubts:
            self.doubt("No articles were found. Pages that only JavaScript fills cannot be read.")
        yield Finished(not self.doubts, " ".join(list(self.doubts)[:REASONS_SHOWN]))

    def doubt(self, reason: str) -> None:
        self.doubts[reason] = None

    async def read_site(self) -> AsyncIterator[Event]:
        start = await self.fetcher.get(self.site.start, known=self.known)
        self.site.origin = origin_of(start.url)
        if not isinstance(await self.fetcher.rules_for(start.url), Failure):
            try:
                async for page in portal_pages(start, self.fetcher):
                    yield self.originals.fold(page)
                return
            except NoPortal:
                pass
        self.frontier.mark_asked(self.site.start)
        async for event in self.take(self.site.start, self.settle_on(start)):
            yield event
        if isinstance(start, Failure) and start.outage:
            return
        async for event in self.walk():
            yield event
        if not self.start_failed:
            async for event in self.check_unlinked():
                yield event

    def settle_on(self, start: Answer) -> Answer:
        """Follow a help site that has moved to another folder, but let nothing be removed on the strength of it."""
        if isinstance(start, Failure):
            return start
        if is_sign_in(start.url) and not is_sign_in(self.site.start):
            return Failure(start.url, NEEDS_LOGIN, temporary=True, status=302)
        if not self.site.contains(start.url):
            self.site.folder = folder_of(start.url)
            self.doubt(f"The address has moved to {start.url}; enter that one instead.")
        return start

    async def walk(self) -> AsyncIterator[Event]:
        listed = await read_sitemaps(self.site, self.fetcher)
        for problem in listed.problems:
            self.doubt(problem)
        for wave in self.frontier.waves(listed.pages):
            async for url, answer in self.fetch_in_order(wave):
                async for event in self.take(url, answer):
                    yield event
        for page, canonical in self.awaiting_canonical:
            yield self.originals.fold(page, canonical)
        suspect = len(self.emptied) > max(1, len(self.had_articles) / 2)
        if suspect:
            self.doubt("Most known articles are now empty or all alike, as during maintenance.")
        for page in self.emptied:
            yield Skipped(page.url, page.reason, temporary=True) if suspect else page

    async def fetch_in_order(self, urls: Iterable[str]) -> AsyncIterator[tuple[str, Answer]]:
        running: deque[tuple[str, asyncio.Task[Answer]]] = deque()
        try:
            for url in urls:
                running.append((url, asyncio.create_task(self.fetch(url))))
                if len(running) >= READ_AHEAD:
                    first, task = running.popleft()
                    yield first, await task
            while running:
                first, task = running.popleft()
                yield first, await task
        finally:
            for _, task in running:
                task.cancel()

    async def fetch(self, url: str) -> Answer:
        if urlsplit(url).path.lower().endswith(FILE_ENDINGS):
            return Failure(url, NOT_HTML, temporary=False)
        answer = await self.fetcher.get(url, known=self.known)
        down = isinstance(answer, Failure) and answer.outage
        self.failures_in_a_row = self.failures_in_a_row + 1 if down else 0
        if self.failures_in_a_row >= limits.MAX_FAILURES_IN_A_ROW:
            raise GiveUp(f"The site failed to answer {limits.MAX_FAILURES_IN_A_ROW} times in a row.")
        if isinstance(answer, Failure):
            return answer
        if not self.site.contains(answer.url) or (is_sign_in(answer.url) and not is_sign_in(url)):
            return redirected_away(url, answer.url, "left the path")
        return answer

    async def take(self, asked: str, answer: Answer) -> AsyncIterator[Event]:
        if isinstance(answer, Response) and answer.status == 304 and page_key(answer.url) not in self.read:
            taken = not self.originals.are_free(self.known[answer.url].fingerprints)
            if taken:  # An earlier page now shows one of its articles, so "unchanged" would keep both.
                answer = await self.fetcher.get(answer.url)
        if isinstance(answer, Failure):
            yield self.skip(asked, answer)
            return
        url = without_tracking(answer.url)
        if answer.status == 304:
            outcome: Event | None = self.keep_known(url, self.known[answer.url])
        else:
            outcome = self.read_response(asked, url, answer)
        if asked != url and asked in self.known and not isinstance(outcome, Skipped):
            yield Skipped(asked, f"moved to {url}", temporary=self.start_failed)
        if outcome:
            yield outcome

    def keep_known(self, url: str, page: KnownPage) -> Unchanged | None:
        if not self.first_reading(url):
            return None
        self.frontier.add(filter(self.site.contains, page.links))
        self.originals.claim(url, page.fingerprints)
        if page.fingerprints:
            self.frontier.count_page(url, has_articles=True)
        return Unchanged(url)

    def read_response(self, asked: str, url: str, response: Response) -> Page | Skipped | None:
        """None if the page was read before, or can be judged only once the rest of the site has been."""
        if not isinstance(response, HtmlResponse):
            return self.skip(asked, Failure(url, NOT_HTML, temporary=False))
        content = read_page(url, response.text)
        # A plain link to the sign-in page hides nothing.
        expected_content = asked in self.had_articles or asked == self.site.start or not is_sign_in(asked)
        if content.reason == SIGN_IN_PAGE and expected_content:
            return self.skip(asked, Failure(url, NEEDS_LOGIN, temporary=True))
        if not self.first_reading(url):
            return None
        links = sorted({self.site.page_address(content.base, link) for link in content.links} - {"", url})
        self.frontier.add(links)
        etag, last_modified = header(response, "ETag"), header(response, "Last-Modified")
        page = Page(url, etag, last_modified, tuple(links), content.articles, content.reason)
        canonical = self.site.page_address(content.base, content.canonical) if content.canonical else ""
        if page.articles and canonical and page_key(canonical) not in self.read:
            self.awaiting_canonical.append((page, canonical))
            return None
        page = self.originals.fold(page, canonical)
        if self.frontier.count_page(url, has_articles=bool(page.articles)) > 1:
            page = without_validators(page)  # Answered 304, a calendar would grow by its limit on every refresh.
        if not page.articles and url in self.had_articles:
            self.emptied.append(page)
            return None
        return page

    def first_reading(self, url: str) -> bool:
        first = page_key(url) not in self.read
        self.read.add(page_key(url))
        self.frontier.mark_asked(url)
        return first

    def skip(self, url: str, failure: Failure) -> Skipped:
        if url == self.site.start:
            self.start_failed = True
            self.doubt(f"The start page could not be read: {failure.reason}.")
        elif failure.temporary:
            self.doubt(f"Some pages could not be read ({failure.reason}), and they may link to others.")
        if failure.temporary and url in self.known:
            self.frontier.add(filter(self.site.contains, self.known[url].links))
        # A site without its start page may be in the middle of a deployment, so its 404s prove nothing.
        return Skipped(url, failure.reason, failure.temporary or self.start_failed)

    async def check_unlinked(self) -> AsyncIterator[Event]:
        """Ask for the known pages that nothing led to, so that even a partial crawl reports the deleted ones."""
        unlinked = sorted(url for url in self.known if self.site.contains(url) and not self.frontier.was_asked(url))
        still_there = 0
        async for url, answer in self.fetch_in_order(unlinked):
            if isinstance(answer, Failure):
                yield self.skip(url, answer)
            elif page_key(answer.url) not in self.read or page_key(answer.url) == page_key(self.site.start):
                still_there += 1
        if still_there > len(self.known) / 2:
            self.doubt("Most known pages still answer but nothing links to them, as during maintenance.")
