from argparse import ArgumentParser
from typing import Any

from core import jobs
from core.jobs import Summary
from voc_site.management import base


class Command(base.Command):
    help = "Find the sub-topics of every main topic now."
    writes_messages = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--preset", choices=["default", "paper"], default="default")

    def run(self, **options: Any) -> Summary:
        from topics.runs import cluster

        base.finish_pending()
        return jobs.run_now("cluster", cluster, preset=options["preset"])
