"""A tally's messages by label and by sub-topic, the largest group first."""

from collections.abc import Iterable
from typing import NamedTuple

from insights.cohorts import Ids
from insights.figures import Group, Tally, label_filter
from intents.models import Label
from topics.models import SubTopic


class Listed(NamedTuple):
    """What the pages need of a sub-topic, without its vector."""

    id: int
    name: str
    topic_id: int | None
    status: str


def list_subtopics() -> list[Listed]:
    return [Listed(*row) for row in SubTopic.objects.order_by("pk").values_list(*Listed._fields)]


def by_label(tally: Tally, label_set: str) -> tuple[list[Group], dict[int, Ids]]:
    """The groups, and each label's messages by id."""
    labels = list(Label.objects.filter(label_set__name=label_set))
    tagged = tally.tagged(labels)
    groups = (
        tally.group(tagged[label.pk], label.name, label_filter(label_set, label), label.pk)
        for label in labels
        if label.pk in tagged
    )
    return _ranked(groups), tagged


def by_subtopic(tally: Tally, subtopics: list[Listed], status: str = SubTopic.Status.ACTIVE) -> list[Group]:
    return _ranked(
        tally.group(tally.members[subtopic.id], subtopic.name, f"&subtopic={subtopic.id}", subtopic.id)
        for subtopic in subtopics
        if subtopic.status == status and subtopic.id in tally.members
    )


def _ranked(groups: Iterable[Group]) -> list[Group]:
    """A group that has fallen to nothing stays: that is news too."""
    present = (group for group in groups if len(group.now) or len(group.before))
    return sorted(present, key=lambda group: -len(group.now))
