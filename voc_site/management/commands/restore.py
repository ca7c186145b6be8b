from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from core.jobs import Summary
from voc_site.management import base


class Command(base.Command):
    help = "Fill a new install from a backup. Write-back to CRMs starts paused."
    writes_messages = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)

    def run(self, **options: Any) -> Summary:
        from voc_site.backups import restore

        return restore(options["file"])
