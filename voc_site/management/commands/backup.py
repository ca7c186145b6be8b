from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from core.jobs import Summary
from voc_site.management import base


class Command(base.Command):
    help = "Save everything that is stored to one file, as of one moment. The server can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)

    def run(self, **options: Any) -> Summary:
        from voc_site.backups import back_up

        return back_up(options["file"])
