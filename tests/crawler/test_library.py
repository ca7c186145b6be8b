"""The issue library, filled by the real spider and from files."""

import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from core.errors import Refusal
from crawler.crawling import add_site, crawl
from crawler.importing import import_articles
from crawler.models import Article, ArticleEmbedding, Crawl
from feedback.files import Table
from tests.crawler.site import LoopbackSite, Reply, article, listing
from tests.helpers import ARTICLES, add_articles, articles_file, as_csv, receive, result_of, run, work
from workers import library


@pytest.fixture
def site():
    pages = {f"/help/{key}": article(title, f"{text} {text}") for key, title, text in ARTICLES}
    with LoopbackSite({"/help/": listing(*pages), **pages}) as site:
        yield site


def suggested(message):
    return [suggestion["article_id"] for suggestion in result_of(message)["suggestions"]]


def test_a_refresh_reports_what_changed_and_encodes_only_that(site, login):
    (message,) = receive("I was charged twice")
    login("admin").post("/admin/crawler/helpsite/add/", {"url": f"{site.url}/help/", "refresh": "on"})
    work()
    assert suggested(message)[0] == "double-charge"
    encodings = dict(ArticleEmbedding.objects.values_list("article__key", "pk"))

    removed = site.pages.pop("/help/double-charge")
    site.pages["/help/hours"] = article("Opening hours", "The shop is now also open on Saturdays, from ten until two.")
    library.nightly()
    work()
    report = Crawl.objects.latest("pk")
    assert [report.counts[name] for name in ("added", "changed", "removed", "articles")] == [0, 1, 1, 3]
    assert f"{site.url}/help/double-charge" in login("analyst").get(report.get_absolute_url()).content.decode()
    assert "double-charge" not in suggested(message)
    again = {key for key, pk in ArticleEmbedding.objects.values_list("article__key", "pk") if encodings[key] != pk}
    assert again == {"hours"}

    site.pages["/help/double-charge"] = removed
    assert run("crawl", report.site_id)["added"] == 1
    assert suggested(message)[0] == "double-charge"


def test_a_crawl_that_was_cut_short_before_its_articles_were_encoded_is_finished_by_the_next(site, voc):
    stored = add_site(f"{site.url}/help/")
    crawl(stored)
    assert run("crawl", stored.pk)["added"] == 0
    assert suggested(receive("I was charged twice")[0])[0] == "double-charge"

    same = as_csv(
        ["id", "subject", "text", "article_url"], [("77", "Hours", "Nine to five.", f"{site.url}/help/hours")]
    )
    assert import_articles(Table(io.BytesIO(same)))["added"] == 0


def test_an_address_with_a_password_is_refused_without_repeating_it(voc):
    with pytest.raises(Refusal, match="without a user name") as refusal:
        add_site("http://sam:hunter2@127.0.0.1:9/")
    assert "hunter2" not in str(refusal.value)


def test_a_failed_or_partial_crawl_never_empties_the_library(site, voc):
    stored = add_site(f"{site.url}/help/")
    run("crawl", stored.pk)

    site.pages["/help/password"] = Reply(status=403)
    assert run("crawl", stored.pk)["complete"] is False
    site.pages = dict.fromkeys(site.pages, Reply(status=403))
    with pytest.raises(Refusal, match="the library is as it was"):
        run("crawl", stored.pk)
    assert Article.objects.filter(listed=True).count() == len(ARTICLES)


def test_a_file_keeps_its_ids_and_importing_it_again_changes_only_what_differs(voc):
    add_articles()
    summary = add_articles([*ARTICLES[1:], ("double-charge", "Paid twice", "We refund it."), ("hours", "Twin", "")])
    assert summary == {"added": 0, "changed": 1, "unchanged": 3, "rejected": {"id or title repeated in the file": 1}}
    assert Article.objects.get(key="double-charge").passages == ["We refund it."]


def test_only_a_web_address_becomes_a_link(voc):
    urls = ["javascript:alert(1)", "help.example.com/a b", "HTTPS://help.example.com/c"]
    import_articles(
        Table(io.BytesIO(as_csv(["Title", "Body", "URL"], [(f"T{n}", "Text", u) for n, u in enumerate(urls)])))
    )
    assert [a.url for a in Article.objects.order_by("pk")] == ["", "https://help.example.com/a%20b", urls[2]]


def test_articles_are_uploaded_written_and_withdrawn_in_the_admin(login):
    analyst = login("analyst")
    (message,) = receive("The bike shows error E07")
    analyst.post("/admin/crawler/article/import/", {"file": SimpleUploadedFile("help.csv", articles_file())})
    written = {"title": "Error E07", "key": "e07", "text": "E07 means that the motor is too hot."}
    analyst.post("/admin/crawler/article/add/", {**written, "listed": "on"})
    work()
    assert (suggested(message)[0], Article.objects.count()) == ("e07", len(ARTICLES) + 1)

    analyst.post(f"/admin/crawler/article/{Article.objects.get(key='e07').pk}/change/", written)
    assert "e07" not in suggested(message)
    work()
    assert len(suggested(message)) == 3
