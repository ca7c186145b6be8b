from argparse import ArgumentParser
from typing import Any

from core import jobs
from core.jobs import Summary
from voc_site.management import base


class Command(base.Command):
    help = "Load the sample company: fictitious, model-written messages and a help site."
    writes_messages = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--remove", action="store_true", help="take it out again, with all that was learned from it"
        )

    def run(self, **options: Any) -> Summary:
        from workers import sample

        base.prepare_models()
        if options["remove"]:
            return jobs.run_now("remove_sample", sample.remove)
        return jobs.run_now("load_sample", sample.load)
