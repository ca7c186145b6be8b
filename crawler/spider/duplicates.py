"""Keep each article once: the first page to show it owns it."""

from dataclasses import replace
from hashlib import blake2b

from crawler.spider.addresses import page_key
from crawler.spider.events import Extracted, Page


def fingerprint(article: Extracted) -> str:
    parts = (article.title, article.text)
    return ":".join(blake2b(part.encode(errors="replace"), digest_size=8).hexdigest() for part in parts)


class Originals:
    def __init__(self) -> None:
        self.owners: dict[str, str] = {}
        self.by_page: dict[str, tuple[str, ...]] = {}

    def are_free(self, fingerprints: tuple[str, ...]) -> bool:
        return not any(mark in self.owners for mark in fingerprints)

    def claim(self, url: str, fingerprints: tuple[str, ...]) -> None:
        self.owners.update(dict.fromkeys(fingerprints, url))
        self.by_page[page_key(url)] = fingerprints

    def fold(self, page: Page, canonical: str = "") -> Page:
        """The page without the articles that an earlier page has."""
        marked = {fingerprint(article): article for article in page.articles}
        if not marked:
            return page
        if canonical and self.resembles(canonical, next(iter(marked))):
            return as_copy(page, canonical)
        own = {mark: article for mark, article in marked.items() if mark not in self.owners}
        if not own:
            return as_copy(page, self.owners[next(iter(marked))])
        self.claim(page.url, tuple(own))
        if len(own) < len(marked):
            page = without_validators(page)
        return replace(page, articles=tuple(own.values()), fingerprints=tuple(own))

    def resembles(self, url: str, mark: str) -> bool:
        """Some sites name one canonical page on every page, so it must share a title or a text to count."""
        shown = {digest for other in self.by_page.get(page_key(url), ()) for digest in other.split(":")}
        return not shown.isdisjoint(mark.split(":"))


def as_copy(page: Page, original: str) -> Page:
    return replace(without_validators(page), articles=(), reason=f"duplicate of {original}")


def without_validators(page: Page) -> Page:
    """A refresh must read a copy again even if it is unchanged, because its original may have gone."""
    return replace(page, etag="", last_modified="")
