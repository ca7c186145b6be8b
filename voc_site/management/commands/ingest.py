from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from core.jobs import Summary
from voc_site.management import base


class Command(base.Command):
    help = "Store and process the feedback in a CSV, TSV, xlsx, JSON or JSON Lines file. It trains no classifier."
    writes_messages = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument("--source", metavar="NAME", help="by default, the file's name without its extension")
        base.add_reading_options(parser)
        parser.add_argument("--label-set", metavar="SET", help="read the label or labels column into this set")

    def run(self, **options: Any) -> Summary:
        from feedback.files import guess_columns
        from feedback.models import Import
        from workers.imports import import_feedback

        with base.open_table(options["file"]) as table:
            columns = guess_columns(table, options["text_column"])
            base.prepare_models()
            choices = {name: options[name] for name in ("source", "date_order", "label_set")}
            return import_feedback(Import(name=options["file"].name), table, columns, **choices)
