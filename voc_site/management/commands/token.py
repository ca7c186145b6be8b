from argparse import ArgumentParser
from typing import Any

from core.jobs import Summary
from voc_site.management import base


class Command(base.Command):
    help = "Create a source, or replace its token, and print the token. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def run(self, **options: Any) -> Summary:
        from feedback.sources import ensure_source, issue_token

        source = ensure_source(options["name"])
        return {"source": source.name, "token": issue_token(source)}

    def describe(self, summary: Summary) -> str:
        return str(summary["token"])
