"""Bring the library into line with a help site, and report what changed."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.text import slugify

from core import bulk, progress, state
from core.errors import Refusal
from core.jobs import Summary
from crawler.library import EDITED, save_article
from crawler.models import MAX_URL_LENGTH, Article, Crawl, CrawledPage, HelpSite
from crawler.spider import Extracted, Finished, KnownPage, Page, Skipped, Unchanged, crawl_site

KEPT_REPORTS = 20
KEY_LENGTH = 200


@dataclass
class Findings:
    read: dict[str, KnownPage] = field(default_factory=dict)
    unchanged: set[str] = field(default_factory=set)
    unreachable: set[str] = field(default_factory=set)
    gone: set[str] = field(default_factory=set)
    articles: set[int] = field(default_factory=set)
    entries: list[tuple[str, str, str]] = field(default_factory=list)
    end: Finished = field(default_factory=lambda: Finished(False, "The spider stopped early."))


def add_site(url: str) -> HelpSite:
    url = url.strip() if "://" in url else f"https://{url.strip()}"
    site = HelpSite.objects.filter(url__in=[url.rstrip("/"), f"{url.rstrip('/')}/"]).first() or HelpSite(url=url)
    try:
        site.full_clean()
    except ValidationError as error:
        raise Refusal(f"That is not a web address that can be crawled. {error.messages[-1]}") from error
    site.save()
    return site


def crawl(site: HelpSite) -> Summary:
    found = _read_site(site)
    has_articles = bool(found.articles or found.unchanged & _article_pages(site))
    # A site that suddenly shows no article at all is broken or behind a login, not empty.
    if has_articles:
        _unlist_removed(site, found)
        _remember_pages(site, found)

    counts = Counter({"added": 0, "changed": 0, "removed": 0, "skipped": 0})
    counts.update(outcome for outcome, _, _ in found.entries)
    counts["articles"] = site.articles.filter(listed=True).count()
    reason = found.end.reason or ("" if has_articles else "No page there holds an article.")
    complete = found.end.complete and has_articles
    site.crawls.create(complete=complete, reason=reason, counts=counts, entries=found.entries)
    Crawl.objects.filter(pk__in=list(site.crawls.order_by("-pk").values_list("pk", flat=True)[KEPT_REPORTS:])).delete()
    if not has_articles:
        raise Refusal(f"The crawl of {site} found no articles, and the library is as it was: {reason}")
    return {**counts, "complete": complete, "reason": reason}


def _read_site(site: HelpSite) -> Findings:
    known = {url: KnownPage(**fields) for url, fields in site.pages.values_list("url", "known")}
    found = Findings()
    advance = progress.begin("Crawling pages")
    with closing(crawl_site(site.url, known)) as events:
        for event in events:
            match event:
                case Page():
                    _take_page(site, event, found)
                case Unchanged():
                    found.unchanged.add(event.url)
                case Skipped():
                    (found.unreachable if event.temporary else found.gone).add(event.url)
                    found.entries.append(("skipped", event.url, event.reason))
                case Finished():
                    found.end = event
            advance(1)
    return found


def _take_page(site: HelpSite, page: Page, found: Findings) -> None:
    found.read[page.url] = KnownPage(page.etag, page.last_modified, page.links, page.fingerprints)
    if not page.articles:
        found.entries.append(("skipped", page.url, page.reason))
    for extracted in page.articles:
        if len(extracted.url) > MAX_URL_LENGTH:
            found.entries.append(("skipped", page.url, "address too long"))
            continue
        # The same article may have come from a file, or from a crawl that started at another address.
        article = Article.objects.filter(url=extracted.url).first() or Article(key=_free_key(extracted))
        # Someone who unticked an article that is still on the site meant it to stay out.
        fields = {"site": site, "url": extracted.url, "page_url": page.url, "listed": article.listed or article.gone}
        outcome = save_article(article, title=extracted.title, text=extracted.text, gone=False, **fields)
        found.articles.add(article.pk)
        if outcome != "unchanged":
            found.entries.append((outcome, extracted.url, article.title))


def _free_key(extracted: Extracted) -> str:
    """The last part of the address, which is what people recognise in a link."""
    address = urlsplit(extracted.url)
    path = PurePosixPath(unquote(address.path))
    name = address.fragment or (path.parent.name if path.stem == "index" else path.stem)
    stem = slugify(extracted.title if address.query or not name else name, allow_unicode=True)[:KEY_LENGTH] or "article"
    key, number = stem, 1
    while Article.objects.filter(key=key).exists():
        number += 1
        key = f"{stem}-{number}"
    return key


def _article_pages(site: HelpSite) -> set[str]:
    return set(site.articles.filter(gone=False).values_list("page_url", flat=True))


def _is_dropped(url: str, found: Findings) -> bool:
    """Whether what was stored for this page is out of date. A partial crawl speaks only for the pages it reached."""
    if url in found.unchanged or url in found.unreachable:
        return False
    return found.end.complete or url in found.read or url in found.gone


def _unlist_removed(site: HelpSite, found: Findings) -> None:
    present = site.articles.filter(gone=False).values_list("pk", "page_url", "url", "title")
    removed = [row for row in present if row[0] not in found.articles and _is_dropped(row[1], found)]
    for chunk in bulk.chunks(removed):
        Article.objects.filter(pk__in=[pk for pk, *_ in chunk]).update(listed=False, gone=True)
        state.touch(EDITED)
    found.entries += [("removed", url, title) for _, _, url, title in removed]


def _remember_pages(site: HelpSite, found: Findings) -> None:
    stale = [pk for pk, url in site.pages.values_list("pk", "url") if _is_dropped(url, found)]
    with transaction.atomic():
        for chunk in bulk.chunks(stale):
            CrawledPage.objects.filter(pk__in=chunk).delete()
        CrawledPage.objects.bulk_create(
            CrawledPage(site=site, url=url, known=vars(page)) for url, page in found.read.items()
        )
