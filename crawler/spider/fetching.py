"""Ask a site for one address: within robots.txt, at the pace it asks for, and never leaving it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import urlsplit

from protego import Protego
from scrapy import Request, exceptions
from scrapy.http import Response

from crawler.spider import limits
from crawler.spider.addresses import SIGN_IN, Site, absolute, origin_of
from crawler.spider.events import KnownPage

ROBOT_NAME = "VoC"
USER_AGENT = f"Mozilla/5.0 (compatible; {ROBOT_NAME} help-site crawler)"
NEEDS_LOGIN = "needs a login"
REDIRECTS = {301, 302, 303, 307, 308}
GONE = {400, 404, 405, 410, 414, 451}
LOOPBACK_HOSTS = {"localhost", "127.0.0.1", "::1"}
RETRY_SECONDS = 0.25  # Grows with each attempt; used when the site names no pause of its own.
NETWORK_FAILURES: dict[type[Exception], str] = {
    exceptions.DownloadTimeoutError: f"no answer within {limits.REQUEST_SECONDS} seconds",
    exceptions.CannotResolveHostError: "the host name was not found",
    exceptions.DownloadConnectionRefusedError: "the connection was refused",
}


@dataclass(frozen=True)
class Failure:
    """Why `url`, the last address asked for, gave no page. `status` is 0 if it did not answer."""

    url: str
    reason: str
    temporary: bool
    status: int = 0

    @property
    def outage(self) -> bool:
        """Whether the site failed to answer, as opposed to answering that it has nothing to show."""
        return self.temporary and (self.status == 0 or is_overloaded(self.status))


class GiveUp(Exception):
    """The crawl cannot go on. The message is the reason in its report."""


class Fetcher:
    def __init__(self, site: Site, download: Callable[[Request], Awaitable[Response]]) -> None:
        self.site = site
        self.download = download
        self.robots: dict[str, Protego | Failure] = {}
        self.robots_lock = asyncio.Lock()
        self.connections = asyncio.Semaphore(limits.CONNECTIONS)
        self.crawl_delay = 0.0
        self.not_before = 0.0

    async def get(
        self,
        url: str,
        *,
        known: Mapping[str, KnownPage] | None = None,
        max_bytes: int = limits.MAX_PAGE_BYTES,
        obey_robots: bool = True,
    ) -> Response | Failure:
        """Follow redirects to a 2xx answer, or to a 304 for a page in `known`."""
        for _ in range(limits.MAX_REDIRECTS + 1):
            if obey_robots and (refusal := await self.robots_refusal(url)):
                return refusal
            headers = conditions(known[url]) if known and url in known else {}
            answer = await self.ask(url, headers, max_bytes)
            if isinstance(answer, Failure) or 200 <= answer.status < 300 or (answer.status == 304 and headers):
                return answer
            target = absolute(url, header(answer, "Location"))
            if answer.status not in REDIRECTS or not target:
                return Failure(url, f"HTTP {answer.status}", answer.status not in GONE, answer.status)
            if not self.site.hosts(target):
                return redirected_away(url, target, "left the site")
            url = target
        return Failure(url, "too many redirects", temporary=True, status=302)

    async def rules_for(self, url: str) -> Protego | Failure:
        origin = origin_of(url)
        async with self.robots_lock:
            if origin not in self.robots:
                self.robots[origin] = await self.read_robots(origin)
        return self.robots[origin]

    async def read_robots(self, origin: str) -> Protego | Failure:
        answer = await self.get(origin + "/robots.txt", obey_robots=False)
        if isinstance(answer, Failure):
            return answer if answer.outage else Protego.parse("")
        rules = Protego.parse(answer.body.decode("utf-8-sig", errors="replace"))
        self.crawl_delay = max(self.crawl_delay, rules.crawl_delay(ROBOT_NAME) or 0)
        self.pause(self.crawl_delay)
        return rules

    async def robots_refusal(self, url: str) -> Failure | None:
        rules = await self.rules_for(url)
        if isinstance(rules, Failure):
            return Failure(url, f"robots.txt could not be read ({rules.reason})", temporary=True)
        if not rules.can_fetch(url, ROBOT_NAME):
            return Failure(url, "disallowed by robots.txt", temporary=False)
        return None

    async def ask(self, url: str, headers: dict[str, str], max_bytes: int) -> Response | Failure:
        """One request, repeated while the site fails to answer."""
        meta: dict[str, object] = {"download_maxsize": max_bytes}
        if urlsplit(url).hostname in LOOPBACK_HOSTS:
            meta["proxy"] = None  # A proxy from the environment would reach its own loopback, not ours.
        for attempt in range(1, limits.ATTEMPTS + 1):
            async with self.connections:
                await self.wait_for_turn()
                try:
                    response = await self.download(Request(url, headers=headers, meta=meta))
                except (exceptions.DownloadCancelledError, exceptions.IgnoreRequest):
                    # Scrapy raises the first while downloading and the second while unpacking.
                    return Failure(url, f"too large (over {max_bytes // 2**20} MB)", temporary=True, status=200)
                except Exception as error:  # Twisted, OpenSSL and Scrapy share no narrower base class.
                    failure = Failure(url, describe(error), temporary=True)
                else:
                    if not is_overloaded(response.status):
                        return response
                    failure = Failure(url, f"HTTP {response.status}", temporary=True, status=response.status)
                    self.pause(retry_after(header(response, "Retry-After")))
                if attempt < limits.ATTEMPTS:
                    self.pause(RETRY_SECONDS * attempt)
        return failure

    def pause(self, seconds: float) -> None:
        """Hold back every request, not only the one that was refused."""
        self.not_before = max(self.not_before, time.monotonic() + seconds)

    async def wait_for_turn(self) -> None:
        while (wait := self.not_before - time.monotonic()) > 0:
            if wait > limits.MAX_WAIT_SECONDS:
                raise GiveUp(f"The site asked for a pause of more than {limits.MAX_WAIT_SECONDS} seconds.")
            await asyncio.sleep(wait)
        self.pause(self.crawl_delay)


def redirected_away(url: str, target: str, reason: str) -> Failure:
    if SIGN_IN.search(target):
        return Failure(url, NEEDS_LOGIN, temporary=True, status=302)
    return Failure(url, f"{reason}: redirects to {target.partition('?')[0]}", temporary=False, status=302)


def is_overloaded(status: int) -> bool:
    return status in (408, 429) or status >= 500


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


def conditions(page: KnownPage) -> dict[str, str]:
    validators = {"If-None-Match": page.etag, "If-Modified-Since": page.last_modified}
    return {name: value for name, value in validators.items() if value}


def retry_after(value: str) -> float:
    """The header holds either seconds or a date."""
    if value.strip().isdecimal():
        return float(value)
    date = parsedate_tz(value)
    return mktime_tz(date) - time.time() if date else 0


def describe(error: Exception) -> str:
    if "certificate" in str(error).lower():
        return "the TLS certificate is not trusted"
    return NETWORK_FAILURES.get(type(error), "the connection failed")
