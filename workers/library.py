"""Jobs on the issue library."""

from assist.suggestions import are_stale, learn_links, refresh_suggestions
from core import jobs
from core.errors import Refusal
from core.jobs import Summary, Work
from crawler.crawling import crawl
from crawler.models import HelpSite


def crawl_site(site_id: str) -> Summary:
    site = HelpSite.objects.filter(pk=int(site_id)).first()
    if site is None:
        raise Refusal("That help site has been deleted.")
    summary = crawl(site)
    if are_stale():
        jobs.run_now("suggest", refresh_suggestions)
    return summary


def keep_up() -> None:
    if are_stale():
        jobs.enqueue_due("suggest")


def nightly() -> None:
    for site_id in HelpSite.objects.filter(refresh=True).values_list("pk", flat=True):
        jobs.enqueue("crawl", site_id)


WORK: dict[str, Work] = {"crawl": crawl_site, "suggest": refresh_suggestions, "learn_links": learn_links}
