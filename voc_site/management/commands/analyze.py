import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from core import bulk, progress
from feedback.files import Rejected, guess_columns, read_feedback
from feedback.incoming import Incoming
from voc_site.management import base


class Command(base.Command):
    help = "Print one result for each row of a file, or for one text, as JSON Lines. Nothing is stored."

    def add_arguments(self, parser: ArgumentParser) -> None:
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("file", metavar="FILE", type=Path, nargs="?")
        what.add_argument("--text", metavar="T")
        base.add_reading_options(parser)

    def run(self, **options: Any) -> None:
        if options["text"] is not None:
            base.prepare_models()
            _print_results([Incoming(text=options["text"])])
            return
        with base.open_table(options["file"]) as table:
            rows = read_feedback(table, guess_columns(table, options["text_column"]), date_order=options["date_order"])
            base.prepare_models()
            advance = progress.begin("Analysing rows")
            for chunk in bulk.chunks(item for _, item in rows):
                _print_results(chunk)
                advance(len(chunk))


def _print_results(items: Sequence[Incoming | Rejected]) -> None:
    from assist.export import json_line
    from assist.results import analyze

    results = analyze([item if isinstance(item, Incoming) else Incoming(text="") for item in items])
    for item, result in zip(items, results, strict=True):
        if isinstance(item, Rejected):
            result["reason"] = item.reason
        sys.stdout.buffer.write(json_line(result))
    sys.stdout.flush()
