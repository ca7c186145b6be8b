"""The child process: reads an address and the known pages from standard input, writes events as JSON Lines."""

import sys
from collections.abc import AsyncIterator
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess

from crawler.spider import limits
from crawler.spider.addresses import Site
from crawler.spider.crawl import Crawl
from crawler.spider.events import Event, Finished, KnownPage, dump_event, load_known
from crawler.spider.fetching import USER_AGENT, Fetcher

SETTINGS: dict[str, Any] = {
    "USER_AGENT": USER_AGENT,
    "LOG_LEVEL": "ERROR",
    "CONCURRENT_REQUESTS_PER_DOMAIN": limits.CONNECTIONS,
    "DOWNLOAD_MAXSIZE": limits.MAX_PAGE_BYTES,
    "DOWNLOAD_TIMEOUT": limits.REQUEST_SECONDS,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOAD_HANDLERS": {"data": None, "file": None, "ftp": None, "s3": None},
    "TWISTED_DNS_RESOLVER": "crawler.spider.resolver.SameNetworkResolver",
    # Fetcher holds a bounded number of responses; Scrapy's own bound would stall it behind one large page.
    "RESPONSE_MAX_ACTIVE_SIZE": 0,
    # Both open a local port that runs code.
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    # Cookies are Scrapy's only use of tldextract, which downloads the public suffix list.
    "COOKIES_ENABLED": False,
    # Fetcher does these: Scrapy's own crawl on when robots.txt fails, ignore Retry-After and redirect anywhere.
    "ROBOTSTXT_OBEY": False,
    "RETRY_ENABLED": False,
    "REDIRECT_ENABLED": False,
    "METAREFRESH_ENABLED": False,
}


class HelpSpider(Spider):
    """Awaits its downloads in a fixed order, so that of two copies of an article the same one always wins."""

    name = "help"
    site: Site
    known: dict[str, KnownPage]

    async def start(self) -> AsyncIterator[Any]:
        fetcher = Fetcher(self.site, self.crawler.engine.download_async)
        async for event in Crawl(self.site, self.known, fetcher).run():
            report(event)
        return
        yield  # Scrapy wants a generator.


def report(event: Event) -> None:
    print(dump_event(event), flush=True)


def main() -> None:
    try:
        site = Site(sys.stdin.readline())
    except ValueError as error:
        report(Finished(False, f"The address cannot be crawled: {error}."))
        return
    process = AsyncCrawlerProcess(SETTINGS)
    process.crawl(HelpSpider, site=site, known=dict(map(load_known, sys.stdin)))
    process.start(install_signal_handlers=False)


if __name__ == "__main__":
    main()
