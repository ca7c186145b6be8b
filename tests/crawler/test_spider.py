"""Whole crawls of loopback sites, each in a real child process."""

import gzip
import json
import subprocess
import sys
import threading
import time

import pytest

from crawler.spider import Extracted, Finished, KnownPage, Page, Skipped, Unchanged, crawl_site, limits
from tests.crawler.site import LoopbackSite, Reply, article, listing, redirect, sitemap


class Crawled:
    """The events of one crawl, by path."""

    def __init__(self, site, path="/", *, after=None):
        *events, self.finished = crawl_site(site.url + path, after.known if after else {})
        assert isinstance(self.finished, Finished)
        self.events = {event.url.removeprefix(site.url): event for event in events}
        assert len(self.events) == len(events)
        pages = [event for event in events if isinstance(event, Page)]
        self.articles = {found.url.removeprefix(site.url): found for page in pages for found in page.articles}
        self.known = {
            page.url: KnownPage(page.etag, page.last_modified, page.links, page.fingerprints) for page in pages
        }
        self.skipped = {
            path: (event.reason, event.temporary) for path, event in self.events.items() if isinstance(event, Skipped)
        }


def guide(name, **options):
    return article(f"About {name}", f"All that there is to know about {name}.", **options)


def as_json(data):
    return Reply(json.dumps(data), headers={"Content-Type": "application/json"})


@pytest.fixture(scope="module")
def tour():
    """One crawl of a site that has one of everything."""
    with LoopbackSite({"/": guide("others")}) as other, LoopbackSite() as site:
        links = ["a", "a?utm_source=mail#top", "a-copy", "print/b", "b", "c/", "c/index.html", "old", "private/x"]
        links += [
            "missing",
            "away",
            "out",
            "manual.pdf",
            "data",
            "refresh",
            "/blog",
            "/helpdesk",
            "%2e%2e/blog",
            other.url,
        ]
        site.pages = {
            "/robots.txt": f"User-agent: *\nDisallow: /help/private/\nSitemap: {site.url}/maps.xml",
            "/maps.xml": sitemap(f"{site.url}/map.xml.gz", f"{other.url}/map.xml", index=True),
            "/map.xml.gz": Reply(gzip.compress(sitemap(f"{site.url}/help/mapped", f"{site.url}/blog").encode())),
            "/help/sitemap.xml": sitemap(f"{site.url}/help/local", f"{other.url}/help/x"),
            "/help/index.html": listing(*links),
            "/help/a": guide("a", head='<link rel="canonical" href="/help/">'),
            "/help/a-copy": guide("a"),
            "/help/b": guide("b"),
            "/help/print/b": article("About b", "The same, for printing.", head='<link rel="canonical" href="../b">'),
            "/help/c/": guide("c"),
            "/help/old": redirect("/help/b", 301),
            "/help/away": redirect(other.url),
            "/help/out": redirect("/shop"),
            "/shop": guide("the shop"),
            "/help/data": as_json({}),
            "/help/refresh": f'<meta http-equiv="refresh" content="0; url={other.url}">Redirecting you to another site',
            "/help/mapped": guide("maps"),
            "/help/local": Reply(guide("Köln").encode("cp1252"), headers={"Content-Type": "text/html; charset=cp1252"}),
        }
        yield Crawled(site, "/help/index.html"), site, other


def test_sitemaps_and_links_under_the_path_give_each_article_once(tour):
    crawled, site, _ = tour

    assert set(crawled.articles) == {"/help/mapped", "/help/local", "/help/a", "/help/b", "/help/c/"}
    assert crawled.articles["/help/local"] == Extracted(
        f"{site.url}/help/local", "About Köln", "All that there is to know about Köln."
    )
    assert crawled.finished == Finished(complete=True, reason="")
    assert site.requested.index("/help/mapped") < site.requested.index("/help/a")


def test_pages_without_an_article_say_why(tour):
    crawled, site, other = tour

    assert crawled.events["/help/index.html"].reason == "listing page"
    assert crawled.events["/help/a-copy"].reason == f"duplicate of {site.url}/help/a"
    assert crawled.events["/help/print/b"].reason == f"duplicate of {site.url}/help/b"
    assert crawled.skipped == {
        "/help/private/x": ("disallowed by robots.txt", False),
        "/help/missing": ("HTTP 404", False),
        "/help/away": (f"left the site: redirects to {other.url}/", False),
        "/help/out": (f"left the path: redirects to {site.url}/shop", False),
        "/help/manual.pdf": ("not HTML", False),
        "/help/data": ("not HTML", False),
    }


def test_nothing_off_the_site_outside_the_path_or_disallowed_is_requested(tour):
    _, site, other = tour

    assert other.requested == []
    assert not [path for path in site.requested if any(word in path for word in ("blog", "desk", "private", "utm_"))]


def test_a_refresh_asks_conditionally_and_notices_changes_copies_and_removals():
    pages = {"/": listing("/first"), "/first": guide("first", links=["/edited", "/deleted", "/twin", "/twin-2"])}
    pages |= {"/edited": guide("prices"), "/deleted": guide("fax"), "/twin": guide("twins"), "/twin-2": guide("twins")}
    with LoopbackSite(pages) as site:
        first = Crawled(site)
        site.pages |= {"/edited": guide("new prices", links=["/1"]), "/1": guide("first")}
        del site.pages["/deleted"], site.pages["/twin"]
        second = Crawled(site, after=first)

    assert second.events["/first"] == Unchanged(f"{site.url}/first")
    assert set(second.articles) == {"/edited", "/twin-2"}
    assert second.events["/1"].reason == f"duplicate of {site.url}/first"
    assert second.skipped == {"/deleted": ("HTTP 404", False), "/twin": ("HTTP 404", False)}
    assert second.finished.complete


def test_a_maintenance_page_served_as_200_takes_no_article_away():
    names = ["/a", "/b", "/c", "/d"]
    with LoopbackSite({"/": listing(*names)} | {name: guide(name) for name in names}) as site:
        first = Crawled(site)
        site.pages = dict.fromkeys(site.pages, article("Back soon", "We are improving the help centre."))
        unlinked = Crawled(site, after=first)
        site.pages["/sitemap.xml"] = sitemap(*(site.url + name for name in names))
        listed = Crawled(site, after=first)

    assert not unlinked.finished.complete
    assert not set(names) & set(unlinked.events)
    assert not listed.finished.complete
    assert {path for path, (_, temporary) in listed.skipped.items() if temporary} == set(names)


def test_failures_that_may_pass_are_temporary_and_make_the_crawl_partial():
    huge = guide("size") + " " * limits.MAX_PAGE_BYTES
    pages = {
        "/": listing("/fine", "/broken", "/forbidden", "/members", "/huge", "/packed", "/loop"),
        "/sitemap.xml": sitemap("/fine")[:-20] + "</loc>",
        "/fine": guide("luck"),
        "/broken": Reply(status=500),
        "/forbidden": Reply(status=403),
        "/members": redirect("/login?next=/members"),
        "/login": "<h1>Members</h1><p>Continue with your company account.</p>",
        "/huge": huge,
        "/packed": Reply(gzip.compress(huge.encode()), headers={"Content-Encoding": "gzip"}),
        "/loop": redirect("/loop"),
    }
    with LoopbackSite(pages) as site:
        crawled = Crawled(site)

    assert set(crawled.articles) == {"/fine"}
    assert crawled.skipped == {
        "/broken": ("HTTP 500", True),
        "/forbidden": ("HTTP 403", True),
        "/members": ("needs a login", True),
        "/huge": ("too large (over 10 MB)", True),
        "/packed": ("too large (over 10 MB)", True),
        "/loop": ("too many redirects", True),
    }
    assert not crawled.finished.complete
    assert "sitemap" in crawled.finished.reason


def test_a_failing_robots_txt_disallows_everything():
    with LoopbackSite({"/robots.txt": Reply(status=503), "/hc/en-us": guide("luck")}) as site:
        crawled = Crawled(site, "/hc/en-us")

    assert set(site.requested) == {"/robots.txt"}
    assert crawled.finished == Finished(
        False, "The start page could not be read: robots.txt could not be read (HTTP 503)."
    )


def test_a_start_page_that_redirects_off_the_site_fails_without_following():
    with LoopbackSite({"/": guide("others")}) as other, LoopbackSite({"/": redirect(other.url)}) as site:
        crawled = Crawled(site)

    assert other.requested == []
    assert not crawled.finished.complete
    assert f"redirects to {other.url}" in crawled.finished.reason


def test_retry_after_and_crawl_delay_are_obeyed():
    replies = iter([Reply(status=429, headers={"Retry-After": "1"}), guide("patience")])
    pages = {"/robots.txt": "User-agent: *\nCrawl-delay: 0.2", "/": lambda path: next(replies)}
    with LoopbackSite(pages) as site:
        crawled = Crawled(site)

    robots, refused, retried, *_ = site.visits
    assert refused.at - robots.at >= 0.2
    assert retried.at - refused.at >= 1
    assert set(crawled.articles) == {"/"}


def test_endless_calendars_end_at_their_limits():
    def month(path):
        return listing(f"/month/{int(path.rpartition('/')[2]) + 1}")

    def day(path):
        number = int(path.partition("=")[2])
        return listing(f"/day?n={2 * number}", f"/day?n={2 * number + 1}")

    pages = {"/": guide("events", links=["/month/1", "/day?n=1"]), "/day": day}
    with LoopbackSite(pages | {f"/month/{number}": month for number in range(1000)}) as site:
        crawled = Crawled(site)

    assert sum(path.startswith("/month") for path in site.requested) == limits.MAX_DEPTH
    assert sum(path.startswith("/day") for path in site.requested) < limits.MAX_EMPTY_LOOKALIKES + 20
    assert not crawled.finished.complete
    assert "calendar" in crawled.finished.reason


def test_zendesk_is_read_through_its_api_even_when_its_pages_refuse_robots():
    def entry(number, **fields):
        url = f"{site.url}/hc/en-us/articles/{number}"
        return {"html_url": url, "title": f"Guide {number}", "body": "<p>One.</p><p>Two.</p>", "draft": False} | fields

    def api(path):
        if "after" in path:
            return as_json({"articles": [entry(4)], "meta": {"has_more": False}, "links": {"next": "?page[after]=z"}})
        following = f"{other.url}/api/v2/help_center/en-us/articles?page%5Bafter%5D=x&page%5Bsize%5D=100"
        entries = [entry(1), entry(2, draft=True), entry(3, user_segment_id=7)]
        return as_json({"articles": entries, "meta": {"has_more": True}, "links": {"next": following}})

    pages = {"/": redirect("/hc/en-us"), "/hc/en-us": Reply(status=403), "/api/v2/help_center/en-us/articles": api}
    with LoopbackSite() as other, LoopbackSite(pages) as site:
        crawled = Crawled(site)

    assert {path: found.text for path, found in crawled.articles.items()} == {
        "/hc/en-us/articles/1": "One.\n\nTwo.",
        "/hc/en-us/articles/4": "One.\n\nTwo.",
    }
    assert crawled.finished.complete
    assert other.requested == []


@pytest.mark.parametrize(("count", "complete"), [(2, True), (3, False)])
def test_chatwoot_is_read_through_its_api_and_is_complete_only_if_every_article_came(count, complete):
    def api(path):
        number = int(path.partition("page=")[2][0])
        entry = {
            "link": f"hc/acme/articles/{number}",
            "title": f"Guide {number}",
            "content": "Press **Save**.\n\n- Wait",
        }
        return as_json({"payload": [entry] if number <= 2 else [], "meta": {"articles_count": count}})

    pages = {"/hc/acme": redirect("/hc/acme/en"), "/hc/acme/en": listing(), "/hc/acme/en/articles.json": api}
    with LoopbackSite(pages) as site:
        crawled = Crawled(site, "/hc/acme")

    assert set(crawled.articles) == {"/hc/acme/articles/1", "/hc/acme/articles/2"}
    assert crawled.articles["/hc/acme/articles/1"].text == "Press Save.\n\nWait"
    assert crawled.finished.complete is complete


def test_events_stream_from_any_directory_and_closing_the_iterator_stops_the_crawl(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "crawler.py").write_text("raise SystemExit")
    release = threading.Event()
    with LoopbackSite({"/": listing("/slow"), "/slow": lambda path: release.wait(20) and listing("/next")}) as site:
        events = crawl_site(site.url, {})
        assert next(events).reason == "listing page"
        events.close()
        assert "/slow" not in site.requested  # Closing did not wait for the page.
        release.set()
        time.sleep(0.2)

    assert "/next" not in site.requested


def test_a_crawl_ends_at_its_time_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CRAWL_SECONDS", 0.1)
    with LoopbackSite({"/robots.txt": "User-agent: *\nCrawl-delay: 60"}) as site:
        crawled = Crawled(site)

    assert not crawled.finished.complete
    assert "time limit" in crawled.finished.reason


def test_importing_the_spider_loads_nothing_heavy():
    code = "import sys, crawler.spider; print(*{'scrapy', 'lxml', 'django'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
