from argparse import ArgumentParser
from typing import Any

from core import jobs
from core.errors import Refusal
from core.jobs import Summary
from voc_site.management import base


class Command(base.Command):
    help = "Fill the issue library from a help site, which is then crawled again every night."
    writes_messages = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("url", metavar="URL")

    def run(self, **options: Any) -> Summary:
        from crawler.crawling import add_site
        from workers.library import crawl_site

        site = add_site(options["url"])
        base.prepare_models()
        try:
            return jobs.run_now("crawl", crawl_site, site.pk)
        except Refusal:
            if not site.articles.exists():  # A mistyped address is not one to try every night.
                site.delete()
            raise
