from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from core import jobs
from core.jobs import Summary
from voc_site.management import base


class Command(base.Command):
    help = "Fill the issue library from a file with id, subject, text and article_url columns."
    writes_messages = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)

    def run(self, **options: Any) -> Summary:
        from assist.suggestions import refresh_suggestions
        from crawler.importing import import_articles

        with base.open_table(options["file"]) as table:
            summary = import_articles(table)
        base.prepare_models()
        return summary | {"articles": jobs.run_now("suggest", refresh_suggestions)["articles"]}
