"""The alerts and examples that people see, the same on a page, in the API and in what is sent."""

from datetime import UTC, datetime
from typing import TypedDict

from django.db.models import QuerySet
from django.utils.text import Truncator

from core.address import public_address
from feedback.exclusions import counted
from insights.models import Alert
from topics.members import load_for_clustering
from topics.models import SubTopic

EXAMPLES = 3
EXAMPLE_LENGTH = 200
CANDIDATES = 100


class Example(TypedDict):
    id: int
    text: str  # Without addresses and phone numbers.


class AlertJson(TypedDict):
    id: int
    kind: str
    status: str
    name: str
    summary: str
    subtopic: int | None
    source: str | None
    customers: int
    expected: float
    started_at: str
    raised_at: str
    updated_at: str
    closed_at: str | None
    examples: list[Example]
    url: str


def all_alerts() -> QuerySet[Alert]:
    return Alert.objects.exclude(subtopic__status=SubTopic.Status.IGNORED).select_related("subtopic", "source")


def open_alerts() -> QuerySet[Alert]:
    return all_alerts().filter(closed_at=None, dismissed_by="")


def examples_of(alert: Alert) -> list[Example]:
    """The messages that are most like the others, as some in a spike are only the sub-topic's everyday ones."""
    subjects = dict(counted().filter(alerts=alert).order_by("-created_at").values_list("pk", "subject")[:CANDIDATES])
    if not subjects:
        return []
    ids, texts, vectors = load_for_clustering(subjects)
    examples: dict[str, Example] = {}
    for row in (-vectors @ vectors.sum(axis=0)).argsort(kind="stable"):
        text = texts[row].replace("\n", " – ", 1) if subjects[ids[row]] else texts[row]
        text = Truncator(" ".join(text.split())).chars(EXAMPLE_LENGTH)
        examples.setdefault(text, Example(id=ids[row], text=text))
    return list(examples.values())[:EXAMPLES]


def alert_as_json(alert: Alert) -> AlertJson:
    return {
        "id": alert.pk,
        "kind": alert.kind,
        "status": alert.status,
        "name": alert.name,
        "summary": alert.summary,
        "subtopic": alert.subtopic_id,
        "source": alert.source.name if alert.source else None,
        "customers": alert.customers,
        "expected": round(alert.expected, 1),
        "started_at": _in_utc(alert.started_at),
        "raised_at": _in_utc(alert.raised_at),
        "updated_at": _in_utc(alert.updated_at),
        "closed_at": _in_utc(alert.closed_at) if alert.closed_at else None,
        "examples": examples_of(alert),
        "url": public_address() + alert.get_absolute_url(),
    }


def _in_utc(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
