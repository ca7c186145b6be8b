from argparse import ArgumentParser
from typing import Any

from core import jobs
from core.audit import COMMAND_LINE
from core.errors import Refusal
from core.jobs import Summary
from voc_site.management import base


class Command(base.Command):
    help = "Erase messages for good, and make the models forget them. No later import or sync brings them back."

    def add_arguments(self, parser: ArgumentParser) -> None:
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument("--message", metavar="ID", type=int, nargs="+", help="by the id in their results")
        which.add_argument("--customer", metavar="NAME", help="all that this customer has written so far")
        which.add_argument("--expired", action="store_true", help="those past VOC_RETENTION_DAYS")

    def run(self, **options: Any) -> Summary:
        from feedback import erased, erasure
        from feedback.models import Message
        from workers.forgetting import forget

        if ids := options["message"]:
            if unknown := [pk for pk in ids if not Message.objects.filter(pk=pk).exists()]:
                raise Refusal(f"There is no message {unknown[0]}, so nothing was erased.")
            count = erasure.erase_messages(Message.objects.filter(pk__in=ids), by=COMMAND_LINE)
        elif options["expired"]:
            if not erased.retention_start():
                raise Refusal("There is no retention period; set VOC_RETENTION_DAYS.")
            count = erasure.erase_expired()
        elif options["customer"].strip():
            count = erasure.erase_customer(options["customer"], by=COMMAND_LINE)
        else:
            raise Refusal("--customer needs a name.")
        return {"erased": count, **jobs.run_now("forget", forget)}
