from argparse import ArgumentParser
from typing import Any

from core import jobs
from core.jobs import Summary
from learn.models.choice import KINDS
from voc_site.management import base, model_options


class Command(base.Command):
    help = "Train chosen models on a label set's own labels, and measure them on the same test rows."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("set", metavar="SET")
        parser.add_argument(
            "--models",
            metavar="NAME",
            nargs="+",
            choices=KINDS,
            help="of %(choices)s; default, svm and lstm if not given",
        )
        parser.add_argument("--folds", metavar="K", help="cross-validate in K folds, in place of one 80:20 split")
        model_options.add_to(parser)

    def run(self, **options: Any) -> Summary:
        from intents.comparing import compare
        from intents.labels import find_label_set
        from intents.model_forms import QUICK_MODELS, ComparisonForm

        label_set = find_label_set(options["set"])
        form = model_options.checked(ComparisonForm, options | {"models": options["models"] or QUICK_MODELS})
        base.finish_pending()
        return jobs.run_now("compare", compare, label_set.name, **form.job_options())

    def describe(self, summary: Summary) -> str:
        lines = ["Model    Accuracy  95% interval   At 3    Macro-F1  Training, s  Messages/s"]
        for row in summary["models"]:
            interval = "{:.1%} to {:.1%}".format(*row["interval"])
            lines.append(
                f"{row['model']:9}{row['accuracy_at_1']:<10.1%}{interval:15} {row['accuracy_at_3']:<7.1%} "
                f"{row['macro_f1']:<9.3f}{row['training_seconds']:11.1f}{row['messages_per_second']:12.0f}"
            )
        return "\n".join([*lines, f"Tested on {summary['models'][0]['tested']:,} of {summary['labelled']:,} messages."])
