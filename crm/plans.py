"""What a result should leave on its ticket. The preview shows it, and the write-back does it."""

import re
from typing import NamedTuple

from assist.results import Result
from crm.tickets import TAG_PREFIX, Note
from crm.vendor import Vendor
from intents.models import TOPIC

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
    confident = {
        name: [label["label"] for label in labels if label["confident"]] for name, labels in result["labels"].items()
    }
    tagged = [label_set.name for label_set in connection.tagged_sets.all()] if vendor.takes_tags else []
    tags = [TAG_PREFIX + slug(f"{name} {label}") for name in tagged for label in confident.get(name, [])]
    note = Note([(article["title"], article["url"]) for article in result["suggestions"] if article["confident"]])
    return Plan(
        tags=list(dict.fromkeys(tag[:MAX_TAG_LENGTH] for tag in tags)),
        topic=next(iter(confident[TOPIC]), "") if connection.topic_field else "",
        note=note if connection.writes_note and note.articles else None,
    )
