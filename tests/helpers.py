"""Steps that many tests take. The texts are model-written."""

import csv
import io

from assist.intake import record_feedback
from assist.results import results_of
from core import jobs
from crawler.importing import import_articles
from feedback.files import Table, guess_columns
from feedback.incoming import Incoming
from feedback.models import Import, Message
from feedback.sources import ensure_source
from workers.imports import import_feedback
from workers.pipeline import process_batch
from workers.work import WORK

BILLING = [
    f"{opening} {problem}"
    for opening in ("Hello,", "Urgent:", "Sorry, but", "Yesterday")
    for problem in (
        "my card was charged twice for one invoice",
        "the invoice shows the wrong amount of tax",
        "you billed me twice this month",
        "the tax number is missing from my invoice",
    )
]
DELIVERY = [
    f"{opening} {problem}"
    for opening in ("Hello,", "Urgent:", "Sorry, but", "Yesterday")
    for problem in (
        "my parcel has still not arrived",
        "the courier left the parcel at the wrong house",
        "tracking says delivered but there is no package",
        "the delivery of my package is a week late",
    )
]
ARTICLES = [
    ("double-charge", "Charged twice", "If your card was charged twice, we refund the second payment in five days."),
    ("late-parcel", "My parcel is late", "Open the tracking link. If the parcel has not arrived, we send a new one."),
    ("password", "Reset your password", "Choose Forgotten password on the login page and follow the e-mail."),
    ("hours", "Opening hours", "The shop is open from nine to five on weekdays."),
]


def work():
    """Do what the workers would, until nothing is left."""
    while process_batch() or jobs.run_next(WORK):
        pass


def receive(*items, source="shop", label_set=None):
    """Store and process texts or `Incoming`s, and return their messages."""
    incoming = [Incoming(text=item) if isinstance(item, str) else item for item in items]
    receipts = record_feedback(ensure_source(source), incoming, label_set=label_set)
    work()
    return [Message.objects.get(pk=receipt.message_id) for receipt in receipts]


def result_of(message):
    return results_of([Message.objects.get(pk=message.pk)])[0]


def as_csv(header, rows):
    buffer = io.StringIO()
    csv.writer(buffer).writerows([header, *rows])
    return buffer.getvalue().encode()


def ingest(content, name="tickets.csv", **options):
    table = Table(io.BytesIO(content))
    return import_feedback(Import(name=name), table, guess_columns(table), **options)


def topics_file():
    return as_csv(["text", "label"], [(t, "billing") for t in BILLING] + [(t, "delivery") for t in DELIVERY])


def articles_file(articles=ARTICLES):
    rows = [(key, title, text, f"https://help.example.com/{key}") for key, title, text in articles]
    return as_csv(["id", "subject", "text", "article_url"], rows)


def add_articles(articles=ARTICLES):
    summary = import_articles(Table(io.BytesIO(articles_file(articles))))
    run("suggest")
    return summary


def run(kind, target="", **options):
    return jobs.run_now(kind, WORK[kind], target, **options)
