from argparse import ArgumentParser
from typing import Any

from core import jobs
from core.jobs import Summary
from voc_site.management import base


class Command(base.Command):
    help = "Train a label set's model, evaluate it, put it to use and update the stored predictions."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("set", metavar="SET")
        parser.add_argument("--model", metavar="NAME", choices=["default"], help="the kind of model: %(choices)s")

    def run(self, **options: Any) -> Summary:
        from intents.labels import find_label_set
        from workers.labelling import train_set

        label_set = find_label_set(options["set"])
        base.finish_pending()
        return jobs.run_now("train", train_set, label_set.name, despite_pin=True)
