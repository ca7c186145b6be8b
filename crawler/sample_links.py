"""The server that the sample's help site is crawled from then stops, so links lead to a copy that VoC serves."""

from django.db import transaction

from crawler.models import Article, HelpSite

SAMPLE_HELP_PATH = "sample-help/"


def page_name(url: str) -> str:
    return url.rpartition("/")[2]


@transaction.atomic
def point_sample_at(address: str) -> None:
    site_url = f"{address}/{SAMPLE_HELP_PATH}"
    HelpSite.objects.filter(is_sample=True).update(url=site_url)
    for article in Article.objects.filter(site__is_sample=True):
        article.url = site_url + page_name(article.url)
        article.save(update_fields=["url"])
