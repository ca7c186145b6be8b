"""What a crawl is told and what it reports, and how both travel between the two processes."""

import json
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class KnownPage:
    """The fields of an earlier `Page` that a refresh needs in place of the page when the site answers 304."""

    etag: str
    last_modified: str
    links: tuple[str, ...]
    fingerprints: tuple[str, ...] = ()


@dataclass(frozen=True)
class Extracted:
    url: str
    title: str
    text: str


@dataclass(frozen=True)
class Page:
    """A page that was read. `reason` says why it has no articles.

    Hand `fingerprints` back in `KnownPage`: they are how a refresh recognises a copy of an unchanged article.
    """

    url: str
    etag: str
    last_modified: str
    links: tuple[str, ...]
    articles: tuple[Extracted, ...]
    reason: str
    fingerprints: tuple[str, ...] = ()


@dataclass(frozen=True)
class Unchanged:
    url: str


@dataclass(frozen=True)
class Skipped:
    """A page that was not read. If `temporary`, its stored articles must be kept."""

    url: str
    reason: str
    temporary: bool


@dataclass(frozen=True)
class Finished:
    """The last event. Articles that the crawl did not see may be removed only if it is `complete`."""

    complete: bool
    reason: str


Event = Page | Unchanged | Skipped | Finished
EVENT_TYPES: dict[str, type[Event]] = {kind.__name__: kind for kind in (Page, Unchanged, Skipped, Finished)}


def dump_event(event: Event) -> str:
    return json.dumps([type(event).__name__, asdict(event)])


def load_event(line: bytes) -> Event:
    kind, fields = json.loads(line)
    if EVENT_TYPES[kind] is Page:
        fields["links"] = tuple(fields["links"])
        fields["fingerprints"] = tuple(fields["fingerprints"])
        fields["articles"] = tuple(Extracted(**article) for article in fields["articles"])
    return EVENT_TYPES[kind](**fields)


def dump_known(url: str, page: KnownPage) -> str:
    return json.dumps([url, page.etag, page.last_modified, page.links, page.fingerprints])


def load_known(line: str) -> tuple[str, KnownPage]:
    url, etag, last_modified, links, fingerprints = json.loads(line)
    return url, KnownPage(etag, last_modified, tuple(links), tuple(fingerprints))
