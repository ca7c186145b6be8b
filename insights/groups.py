"""A tally's messages by label and by sub-topic, the largest group first."""

from collections.abc import Iterable
from typing import NamedTuple

from insights.figures import label_filter
from insights.tally import Group, Tally, Title
from intents.models import Label
from topics.models import SubTopic


class Listed(NamedTuple):
    """What the pages need of a sub-topic, without its vector."""

    id: int
    name: str
    topic_id: int | None
    status: str


def list_subtopics() -> list[Listed]:
    return [Listed(*row) for row in SubTopic.objects.living().order_by("pk").values_list(*Listed._fields)]


def by_label(tally: Tally, *label_sets: str) -> list[list[Group]]:
    """The groups of each of these sets."""
    labels = {name: list(Label.objects.filter(label_set__name=name)) for name in label_sets}
    titles = {
        label.pk: Title(label.pk, label.name, label_filter(name, label)) for name in labels for label in labels[name]
    }
    groups = tally.groups(tally.ledger.tags.message, tally.ledger.tags.label, titles)
    return [_ranked(groups[label.pk] for label in labels[name]) for name in label_sets]


def by_subtopic(tally: Tally, subtopics: Iterable[Listed]) -> list[Group]:
    titles = {one.id: Title(one.id, one.name, f"&subtopic={one.id}") for one in subtopics}
    return _ranked(tally.groups(tally.ledger.members.message, tally.ledger.members.subtopic, titles).values())


def _ranked(groups: Iterable[Group]) -> list[Group]:
    """A group that has fallen to nothing stays: that is news too."""
    present = (group for group in groups if group.now.size or group.before.size)
    return sorted(present, key=lambda group: -group.now.size)
