"""The label sets that every install starts with, and the model-written examples that train two of them."""

import csv
import hashlib
from functools import cache
from pathlib import Path

from intents.models import INTENT, SENTIMENT, TOPIC, Label, LabelSet

EXAMPLES = Path(__file__).parent / "examples"

DEFINITIONS = {
    INTENT: {
        "product_enquiry": "Asks for information about a product or service, such as features, stock or policies.",
        "buying_intent": "Wants or plans to buy, order, book, subscribe or upgrade.",
        "feedback": "Gives an opinion: praise, a complaint, a review or a suggestion.",
        "seeking_help": "Needs help with a problem, an order or using something.",
        "pricing_query": "Asks about prices, fees, discounts or quotes.",
        "other": "Small talk, spam, automatic replies and anything else.",
    },
    SENTIMENT: {
        "negative": "Dissatisfied, frustrated or angry.",
        "neutral": "A plain question, request or remark.",
        "positive": "Pleased or grateful.",
    },
}


def create_label_sets() -> None:
    LabelSet.objects.get_or_create(name=INTENT)
    LabelSet.objects.get_or_create(name=TOPIC, defaults={"multi_label": True})
    LabelSet.objects.get_or_create(name=SENTIMENT)
    for label_set in LabelSet.objects.filter(name__in=DEFINITIONS, labels=None):
        Label.objects.bulk_create(
            Label(label_set=label_set, name=name, description=description, shipped_as=name)
            for name, description in DEFINITIONS[label_set.name].items()
        )


@cache
def shipped_digest(label_set: str) -> str:
    return hashlib.sha256(repr(shipped_examples(label_set)).encode()).hexdigest()


def shipped_examples(label_set: str) -> list[tuple[str, str]]:
    """Pairs of a text and the shipped name of its label."""
    if label_set not in DEFINITIONS:
        return []
    with (EXAMPLES / f"{label_set}.csv").open(encoding="utf-8", newline="") as file:
        return [(row["text"], row["label"]) for row in csv.DictReader(file)]
