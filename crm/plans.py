"""What a result should leave on its ticket. The preview shows it, and the write-back does it."""

import re
from typing import NamedTuple

from assist.results import Result
from crawler.models import Article
from crm.tickets import TAG_PREFIX, Note
from crm.vendor import Vendor
from intents.models import TOPIC, Label

MAX_TAG_LENGTH = 80


class Plan(NamedTuple):
    tags: list[str]
    topic: str
    note: Note | None


def slug(name: str) -> str:
    """In the characters that every CRM allows in a tag."""
    return "_".join(re.findall(r"[^\W_]+", name.lower()))


def plan_for(vendor: Vendor, result: Result) -> Plan:
    connection = vendor.connection
    labels = _labels_to_write(result)
    tagged = [label_set.name for label_set in connection.tagged_sets.all()] if vendor.takes_tags else []
    tags = [TAG_PREFIX + slug(f"{name} {label}") for name in tagged for label in labels.get(name, [])]
    note = Note(_articles_to_write(result))
    return Plan(
        tags=list(dict.fromkeys(tag[:MAX_TAG_LENGTH] for tag in tags)),
        topic=next(iter(labels[TOPIC]), "") if connection.topic_field else "",
        note=note if connection.writes_note and note.articles else None,
    )


def _labels_to_write(result: Result) -> dict[str, list[str]]:
    """The confident ones by label set. Nothing of the sample company belongs on a real ticket."""
    samples = set(Label.objects.filter(from_sample=True).values_list("label_set__name", "name"))
    return {
        name: [label["label"] for label in labels if label["confident"] and (name, label["label"]) not in samples]
        for name, labels in result["labels"].items()
    }


def _articles_to_write(result: Result) -> list[tuple[str, str]]:
    confident = {article["article_id"]: article for article in result["suggestions"] if article["confident"]}
    samples = set(Article.objects.filter(key__in=confident, site__is_sample=True).values_list("key", flat=True))
    return [(article["title"], article["url"]) for key, article in confident.items() if key not in samples]
