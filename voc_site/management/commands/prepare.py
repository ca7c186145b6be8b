from typing import Any

from core.jobs import Summary
from voc_site.management import base


class Command(base.Command):
    help = "Download the encoder and train the shipped models, after which VoC needs no network."

    def run(self, **options: Any) -> Summary:
        from feedback.vectors import active_encoder

        base.prepare_models()
        return {"encoder": active_encoder()}
