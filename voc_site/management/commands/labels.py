from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from core.jobs import Summary
from voc_site.management import base


class Command(base.Command):
    help = "Define a set's labels from a file with label and description columns."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("set", metavar="SET")
        parser.add_argument("file", metavar="FILE", type=Path)

    def run(self, **options: Any) -> Summary:
        from intents.labels import define_labels

        with base.open_table(options["file"]) as table:
            return define_labels(options["set"], table)
