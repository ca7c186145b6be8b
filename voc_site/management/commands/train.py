from argparse import ArgumentParser
from typing import Any

from core import jobs
from core.jobs import Summary
from learn.models.choice import KINDS
from voc_site.management import base, model_options


class Command(base.Command):
    help = "Train a label set's model, evaluate it, put it to use and update the stored predictions."
    writes_messages = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("set", metavar="SET")
        parser.add_argument(
            "--model", metavar="NAME", choices=KINDS, help="one of %(choices)s; later trainings keep it"
        )
        model_options.add_to(parser)

    def run(self, **options: Any) -> Summary:
        from intents.labels import find_label_set
        from intents.model_forms import ChoiceForm
        from workers.labelling import train_set

        label_set = find_label_set(options["set"])
        chosen = {"name": options["model"]} if options["model"] else label_set.choice.as_json()
        given = {name: value for name, value in options.items() if value}
        form = model_options.checked(ChoiceForm, chosen | given)
        base.finish_pending()
        return jobs.run_now("train", train_set, label_set.name, **form.job_options())
