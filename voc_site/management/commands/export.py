import sys
from argparse import ArgumentParser
from typing import Any

from core import audit
from core.errors import Refusal
from voc_site.management import base


class Command(base.Command):
    help = "Print the stored results, oldest first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--format", choices=["jsonl", "csv", "xlsx"], default="jsonl")

    def run(self, **options: Any) -> None:
        from assist.export import export
        from feedback.models import Message

        if options["format"] == "xlsx" and sys.stdout.isatty():
            raise Refusal('A workbook cannot be shown in a terminal; add "> results.xlsx" to save it.')
        audit.record(audit.Action.EXPORT, f"All results as {options['format']}", by=audit.COMMAND_LINE)
        export(Message.objects.all(), sys.stdout.buffer, options["format"])
        sys.stdout.flush()
