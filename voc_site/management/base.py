"""What the commands share: progress on stderr, and a summary for people or for programs."""

import json
import logging
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from django.core.management.base import BaseCommand, CommandParser
from django.db import OperationalError
from tqdm import tqdm

from core import jobs, progress
from core.errors import Refusal, explain
from core.jobs import Summary

if TYPE_CHECKING:
    from feedback.files import Table

logger = logging.getLogger(__name__)

DJANGO_OPTIONS = {
    "--version",
    "--verbosity",
    "--settings",
    "--pythonpath",
    "--traceback",
    "--no-color",
    "--force-color",
}


class Command(BaseCommand):
    """Subclasses import their work inside `run`, which keeps `--help` quick."""

    requires_system_checks = []
    suppressed_base_arguments = DJANGO_OPTIONS
    writes_messages = False  # Or their results.

    def create_parser(self, prog_name: str, subcommand: str, **options: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **options)
        parser.add_argument("--json", action="store_true", help="give the summary as one JSON object")
        return parser

    def handle(self, *_: str, **options: Any) -> None:
        bars = Bars()
        try:
            with progress.watching(bars.show):
                summary = self.run(**options)
                if self.writes_messages:
                    _save_mirrors()
        except (Refusal, OSError, OperationalError):
            raise  # `cli.main` has a sentence for each.
        except Exception as error:
            logger.exception("The command failed.")
            raise Refusal(explain(error)) from error
        finally:
            bars.close()
        if summary is not None:
            self.stdout.write(json.dumps(summary) if options["json"] else self.describe(summary))

    def run(self, **options: Any) -> Summary | None:
        """Do the work. None means that stdout already carries the command's output."""
        raise NotImplementedError

    def describe(self, summary: Summary) -> str:
        return "\n".join(f"{name.replace('_', ' ').capitalize()}: {_plain(value)}" for name, value in summary.items())


def _save_mirrors() -> None:
    """No worker may be running, and the first page would have to read all that has changed."""
    from assist.ledger import save_mirrors

    save_mirrors()


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        value = [f"{count} × {reason}" for reason, count in value.items()]
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value) if value != "" else "none"


class Bars:
    """A bar for each stage in a terminal, and a line every few seconds in a log."""

    def __init__(self) -> None:
        self._stage: progress.Stage | None = None
        self._bar: tqdm[NoReturn] | None = None

    def show(self, stage: progress.Stage) -> None:
        if self._bar is None or stage is not self._stage:
            self.close()
            self._stage = stage
            style = "{l_bar}{bar}| {n}/{total} [{remaining} left]" if stage.total else "{desc}…"
            pause = 0.1 if sys.stderr.isatty() else 5
            self._bar = tqdm(desc=stage.name, total=stage.total, bar_format=style, mininterval=pause)
        if stage.done and not stage.total:
            self._bar.bar_format = "{desc}… {n}"
        self._bar.update(stage.done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


def add_reading_options(parser: ArgumentParser) -> None:
    parser.add_argument("--text-column", metavar="C", help="the column that holds the text, if it is not guessed")
    parser.add_argument("--date-order", choices=["dmy", "mdy"], help="how to read dates such as 01/02/2027")


@contextmanager
def open_table(path: Path) -> Iterator["Table"]:
    from feedback.files import Table

    with path.open("rb") as file:
        yield Table(file)


def prepare_models() -> None:
    """A command answers with the encoder that the settings name, so it finishes a change of encoder first."""
    from assist.analysis import current_analyzer
    from workers import encoders, labelling

    if encoders.is_due():
        jobs.run_now("change_encoder", encoders.change_encoder, encoders.wanted())
    current_analyzer()
    labelling.repair_models()


def finish_pending() -> None:
    """Take in what arrived while no worker ran, so that the command sees every message."""
    from feedback.models import Message
    from workers import pipeline

    prepare_models()
    pipeline.finish(Message.objects.all())
