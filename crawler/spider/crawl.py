"""Walk a help site breadth first, and judge whether all of it was seen."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator, Iterable, Mapping
from urllib.parse import urlsplit

from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import IGNORED_EXTENSIONS

from crawler.spider import limits
from crawler.spider.addresses import Site, folder_of, origin_of, page_key, shape_of, without_tracking
from crawler.spider.duplicates import Originals
from crawler.spider.events import Event, Finished, KnownPage, Page, Skipped, Unchanged
from crawler.spider.extraction import SIGN_IN_PAGE, read_page
from crawler.spider.fetching import Failure, Fetcher, GiveUp, header, redirected_away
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
        self.fetcher = fetcher
        self.originals = Originals()
        self.found: set[str] = set()  # Addresses for the next wave.
        self.asked: set[str] = set()  # Page keys, as is `read`.
        self.read: set[str] = set()
        self.awaiting_canonical: list[tuple[Page, str]] = []
        self.empty_shapes: Counter[str] = Counter()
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
            # Zendesk often refuses robots its pages, and with them the redirect from / to /hc, but not its API.
            refused_at_root = isinstance(start, Failure) and start.status == 403 and urlsplit(start.url).path == "/"
            try:
                async for page in portal_pages(
                    self.site.origin + "/hc" if refused_at_root else start.url, self.fetcher
                ):
                    yield self.originals.fold(page)
                return
            except NoPortal:
                pass
        async for event in self.read_start(start):
            yield event
        if isinstance(start, Failure) and start.outage:
            return
        listed = await read_sitemaps(self.site, self.fetcher)
        for problem in listed.problems:
            self.doubt(problem)
        linked, self.found = self.found, listed.pages
        async for event in self.walk(linked):
            yield event
        for page, canonical in self.awaiting_canonical:
            yield self.originals.fold(page, canonical)
        if not self.start_failed:
            async for event in self.check_unlinked():
                yield event

    async def read_start(self, start: Answer) -> AsyncIterator[Event]:
        if not isinstance(start, Failure) and not self.site.contains(start.url):
            away = redirected_away(self.site.start, start.url, "")
            if away.temporary:
                start = away
            else:
                self.site.folder = folder_of(start.url)
                self.doubt(f"The address has moved to {start.url}; enter that one instead.")
        self.asked.add(page_key(self.site.start))
        async for event in self.take(self.site.start, start):
            yield event

    async def walk(self, linked_from_start: set[str]) -> AsyncIterator[Event]:
        """The first wave is the sitemaps' pages, so that their spelling of an address wins."""
        for _ in range(limits.MAX_DEPTH + 1):
            wave = sorted(self.found, key=self.preference)
            self.found, linked_from_start = linked_from_start, set()
            async for url, answer in self.fetch_in_order(url for url in wave if self.admit(url)):
                async for event in self.take(url, answer):
                    yield event
            self.found = {url for url in self.found if page_key(url) not in self.asked}
            if not self.found:
                return
        self.doubt(f"Links lead more than {limits.MAX_DEPTH} pages deep, as in an endless calendar.")

    def preference(self, url: str) -> tuple[bool, bool, int, str]:
        """Of two copies, the one that has the article already comes first, then the plainer address."""
        owns_articles = url in self.known and bool(self.known[url].fingerprints)
        return not owns_articles, "?" in url, len(url), url

    def admit(self, url: str) -> bool:
        key = page_key(url)
        if key in self.asked:
            return False
        if len(self.asked) >= limits.MAX_PAGES:
            self.doubt(f"The crawl reached its limit of {limits.MAX_PAGES:,} pages.")
            return False
        if self.empty_shapes[shape_of(url)] >= limits.MAX_EMPTY_LOOKALIKES:
            self.doubt(f"Over {limits.MAX_EMPTY_LOOKALIKES} similar addresses held no article, as in a calendar.")
            return False
        self.asked.add(key)
        return True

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
        if isinstance(answer, Failure) or self.site.contains(answer.url):
            return answer
        return redirected_away(url, answer.url, "left the path")

    async def take(self, asked: str, answer: Answer) -> AsyncIterator[Event]:
        if isinstance(answer, Response) and answer.status == 304:
            known = self.known[answer.url]
            if page_key(answer.url) not in self.read and not self.originals.are_free(known.fingerprints):
                answer = await self.fetcher.get(answer.url)  # Another page has taken one of its articles.
        if isinstance(answer, Failure):
            yield self.skip(asked, answer)
            return
        url = without_tracking(answer.url)
        outcome = self.read_answer(asked, url, answer)
        if asked != url and asked in self.known and not isinstance(outcome, Skipped):
            yield Skipped(asked, f"moved to {url}", temporary=False)
        if outcome:
            yield outcome

    def read_answer(self, asked: str, url: str, response: Response) -> Event | None:
        """None if the page was read before, or has to wait for the page that it names as canonical."""
        key = page_key(url)
        if response.status == 304:
            if not self.first_reading(key):
                return None
            self.found.update(link for link in self.known[response.url].links if self.site.contains(link))
            self.originals.claim(url, self.known[response.url].fingerprints)
            return Unchanged(url)
        if not isinstance(response, HtmlResponse):
            return self.skip(asked, Failure(url, NOT_HTML, temporary=False))
        content = read_page(url, response.text)
        if content.reason == SIGN_IN_PAGE and self.should_have_content(asked, url):
            return self.skip(asked, Failure(url, "needs a login", temporary=True))
        if not self.first_reading(key):
            return None
        links = {self.site.page_address(content.base, link) for link in content.links} - {"", url}
        self.found |= links
        self.empty_shapes[shape_of(url)] += not content.articles
        etag, last_modified = header(response, "ETag"), header(response, "Last-Modified")
        page = Page(url, etag, last_modified, tuple(sorted(links)), content.articles, content.reason)
        canonical = self.site.page_address(content.base, content.canonical) if content.canonical else ""
        if page.articles and canonical and page_key(canonical) != key:
            self.awaiting_canonical.append((page, canonical))
            return None
        return self.originals.fold(page)

    def should_have_content(self, asked: str, url: str) -> bool:
        """Tells a login wall from a plain link to the sign-in page, which hides nothing."""
        had_articles = asked in self.known and bool(self.known[asked].fingerprints)
        return (
            had_articles
            or asked == self.site.start
            or urlsplit(asked).path.rstrip("/") != urlsplit(url).path.rstrip("/")
        )

    def first_reading(self, key: str) -> bool:
        first = key not in self.read
        self.read.add(key)
        self.asked.add(key)
        return first

    def skip(self, url: str, failure: Failure) -> Skipped:
        if url == self.site.start:
            self.start_failed = True
            self.doubt(f"The start page could not be read: {failure.reason}.")
        elif failure.temporary:
            self.doubt("Some pages could not be read, and may link to others.")
        if failure.temporary and url in self.known:
            self.found.update(link for link in self.known[url].links if self.site.contains(link))
        # A site without its start page may be in the middle of a deployment, so its 404s prove nothing.
        return Skipped(url, failure.reason, failure.temporary or self.start_failed)

    async def check_unlinked(self) -> AsyncIterator[Event]:
        """Ask for the known pages that nothing led to, so that even a partial crawl reports the deleted ones."""
        unlinked = sorted(url for url in self.known if self.site.contains(url) and page_key(url) not in self.asked)
        remaining = 0
        async for url, answer in self.fetch_in_order(unlinked):
            if isinstance(answer, Failure):
                yield self.skip(url, answer)
            else:
                remaining += page_key(answer.url) not in self.read or page_key(answer.url) == page_key(self.site.start)
        if remaining > len(self.known) / 2:
            self.doubt("Most known pages still answer but nothing links to them, as during maintenance.")
