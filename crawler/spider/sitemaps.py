"""Find the pages that a site's sitemaps list."""

import zlib
from collections import deque
from dataclasses import dataclass, field

from lxml import etree

from crawler.spider import limits
from crawler.spider.addresses import Site, absolute
from crawler.spider.fetching import Failure, Fetcher

GZIP_MAGIC = b"\x1f\x8b"


@dataclass
class Listed:
    pages: set[str] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)


async def read_sitemaps(site: Site, fetcher: Fetcher) -> Listed:
    rules = await fetcher.rules_for(site.origin)
    declared = set() if isinstance(rules, Failure) else {absolute(site.origin, url) for url in rules.sitemaps}
    guessed = {f"{site.origin}/sitemap.xml", f"{site.origin}{site.folder}sitemap.xml"} - declared
    seen = declared | guessed
    waiting = deque(sorted(seen))
    listed = Listed()
    for _ in range(limits.MAX_SITEMAPS):
        if not waiting:
            return listed
        url = waiting.popleft()
        if not url or not site.hosts(url):
            continue
        answer = await fetcher.get(url, max_bytes=limits.MAX_SITEMAP_BYTES)
        if isinstance(answer, Failure):
            if answer.outage or url not in guessed:
                listed.problems.append(f"The sitemap {url} could not be read: {answer.reason}.")
            continue
        try:
            pages, sitemaps = parse_sitemap(answer.body)
        except ValueError as error:
            # Many sites answer any address with a page, so a guess fails only if it looks like a sitemap.
            if url not in guessed or b"<loc>" in answer.body:
                listed.problems.append(f"The sitemap {url} could not be read: {error}.")
            continue
        listed.pages.update(filter(None, (site.page_address(url, page) for page in pages)))
        if len(listed.pages) > limits.MAX_PAGES:
            return listed  # The crawl reports its own limit.
        nested = sorted({absolute(url, sitemap) for sitemap in sitemaps} - seen)
        seen.update(nested)
        waiting.extend(nested)
    if waiting:
        listed.problems.append(f"The site has more than {limits.MAX_SITEMAPS} sitemaps.")
    return listed


def parse_sitemap(body: bytes) -> tuple[list[str], list[str]]:
    """The pages and the further sitemaps that a sitemap names."""
    try:
        if body.startswith(GZIP_MAGIC):
            # A file cut off at the limit then fails as XML.
            body = zlib.decompressobj(wbits=31).decompress(body, limits.MAX_SITEMAP_BYTES)
        if body.lstrip().startswith(b"http"):
            return body.decode(errors="replace").split(), []
        root = etree.fromstring(body.lstrip(), etree.XMLParser(resolve_entities=False, no_network=True))
    except (zlib.error, etree.XMLSyntaxError) as error:
        raise ValueError("it is damaged or too large") from error
    if etree.QName(root).localname not in ("urlset", "sitemapindex"):
        raise ValueError("it is not a sitemap")
    pages = [location.text or "" for location in root.iterfind("{*}url/{*}loc")]
    return pages, [location.text or "" for location in root.iterfind("{*}sitemap/{*}loc")]
