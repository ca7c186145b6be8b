import time
from email.utils import formatdate

import pytest
from twisted.internet.error import DNSLookupError
from twisted.internet.task import Clock

from crawler.spider import limits
from crawler.spider.addresses import Site, page_key
from crawler.spider.fetching import retry_after
from crawler.spider.frontier import Frontier
from crawler.spider.resolver import SameNetworkResolver
from crawler.spider.sitemaps import parse_sitemap


@pytest.mark.parametrize(
    ("link", "address"),
    [
        ("a?id=2&utm_medium=x&gclid=1#top", "https://acme.example/help/a?id=2"),
        ("http://www.ACME.example:80/help/a", "https://acme.example/help/a"),
        ("/help", "https://acme.example/help"),
        ("größe", "https://acme.example/help/gr%C3%B6%C3%9Fe"),
        ("/helpdesk", ""),
        ("https://acme.example/help/../admin", ""),
        ("/help/%2E%2E/admin", ""),
        ("https://acme.example:8443/help/a", ""),
        ("https://shop.acme.example/help/a", ""),
        ("https://acme.example.other.example/help/a", ""),
        ("https://acme.example@other.example/help/a", ""),
        ("ftp://acme.example/help/a", ""),
        ("http://[", ""),
    ],
)
def test_a_link_is_followed_only_on_the_site_and_under_its_path(link, address):
    site = Site("acme.example/help/index.html")

    assert site.page_address(site.start, link) == address


@pytest.mark.parametrize("address", ["", "file:///help", "https://ana:secret@acme.example/", "https://acme.example:x/"])
def test_an_address_that_is_not_a_web_site_is_refused(address):
    with pytest.raises(ValueError, match="must look like"):
        Site(address)


def test_spellings_of_one_page_share_a_key():
    assert page_key("https://acme.example/a/index.html?y=2&x=1") == page_key("http://www.acme.example/a/?x=1&y=2")
    assert page_key("https://acme.example/a?id=1") != page_key("https://acme.example/a?id=2")


def test_no_page_is_asked_for_past_the_page_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAGES", 3)
    reasons = []
    frontier = Frontier({}, on_limit=reasons.append)
    frontier.add(f"https://acme.example/{name}" for name in "abcdefgh")

    asked = [url for wave in frontier.waves(set()) for url in wave]

    assert asked == [f"https://acme.example/{name}" for name in "abc"]
    assert reasons == ["The crawl reached its limit of 3 pages."]


def test_retry_after_is_read_as_seconds_or_a_date():
    assert retry_after("120") == 120
    assert retry_after(formatdate(time.time() + 120, usegmt=True)) == pytest.approx(120, abs=5)
    assert retry_after("soon") == 0


def test_a_sitemap_cannot_read_a_local_file(tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("hidden")
    body = f'<!DOCTYPE urlset [<!ENTITY e SYSTEM "{secret.as_uri()}">]><urlset><url><loc>/a&e;</loc></url></urlset>'

    assert parse_sitemap(body.encode()) == (["/a"], [])


def test_a_public_site_cannot_lead_into_the_private_network_but_an_intranet_site_works():
    public, intranet = (SameNetworkResolver(Clock(), 10, 1) for _ in range(2))
    public.entered_is_public = True

    with pytest.raises(DNSLookupError):
        public.check("127.0.0.1", "www.acme.example")
    assert intranet.check("127.0.0.1", "wiki.example") == intranet.check("127.0.0.1", "www.wiki.example")
