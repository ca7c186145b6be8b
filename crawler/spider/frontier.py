"""Which pages to ask for next, in an order that does not depend on how fast the site answers."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping

from crawler.spider import limits
from crawler.spider.addresses import page_key, shape_of
from crawler.spider.events import KnownPage


class Frontier:
    def __init__(self, known: Mapping[str, KnownPage], on_limit: Callable[[str], None]) -> None:
        self.known = known
        self.on_limit = on_limit
        self.found: set[str] = set()
        self.asked: set[str] = set()  # Page keys.
        self.empty_in_a_row: Counter[str] = Counter()  # By the shape of the address.

    def add(self, urls: Iterable[str]) -> None:
        self.found.update(url for url in urls if page_key(url) not in self.asked)
        if len(self.found) > 2 * limits.MAX_PAGES:  # Those cut here would be past the page limit anyway.
            self.found = set(sorted(self.found, key=self.preference)[: limits.MAX_PAGES + 1])

    def mark_asked(self, url: str) -> None:
        self.asked.add(page_key(url))

    def was_asked(self, url: str) -> bool:
        return page_key(url) in self.asked

    def count_page(self, url: str, *, has_articles: bool) -> int:
        """How many pages with such an address have now had no article in a row."""
        shape = shape_of(url)
        self.empty_in_a_row[shape] = 0 if has_articles else self.empty_in_a_row[shape] + 1
        return self.empty_in_a_row[shape]

    def waves(self, listed: set[str]) -> Iterator[Iterator[str]]:
        """The sitemaps' pages come first, so that their spelling of an address wins; then the links, by depth."""
        yield filter(self.admit, sorted(listed, key=self.preference))
        for _ in range(limits.MAX_DEPTH):
            wave, self.found = sorted(self.found, key=self.preference), set()
            yield (url for url in wave if not self.is_endless(url) and self.admit(url))
        if not all(map(self.was_asked, self.found)):
            self.on_limit(f"Links lead more than {limits.MAX_DEPTH} pages deep, as in an endless calendar.")

    def preference(self, url: str) -> tuple[bool, bool, int, str]:
        """Of two copies, the one that has the article already comes first, then the plainer address."""
        has_articles = url in self.known and bool(self.known[url].fingerprints)
        return not has_articles, "?" in url, len(url), url

    def is_endless(self, url: str) -> bool:
        if self.empty_in_a_row[shape_of(url)] < limits.MAX_EMPTY_LOOKALIKES or self.was_asked(url):
            return False
        self.on_limit(
            f"Over {limits.MAX_EMPTY_LOOKALIKES} similar addresses held no article, as in an endless calendar."
        )
        return True

    def admit(self, url: str) -> bool:
        if self.was_asked(url):
            return False
        if len(self.asked) >= limits.MAX_PAGES:
            self.on_limit(f"The crawl reached its limit of {limits.MAX_PAGES:,} pages.")
            return False
        self.mark_asked(url)
        return True
