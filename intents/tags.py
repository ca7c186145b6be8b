"""The labels that a message counts under, kept as rows so that filters and charts are plain SQL."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from django.db import transaction

from core import bulk
from feedback.exclusions import counted
from intents.models import Label, Prediction, Tag
from intents.verdicts import Verdict, verdicts_on


class Ranked(NamedTuple):
    label_id: int
    score: float
    confident: bool


Ranking = list[Ranked]  # Best first.
Rankings = dict[tuple[int, int], Ranking]  # By message id and label set id.


def counted_labels(ranking: Ranking, verdict: Verdict | None) -> Ranking:
    if verdict is not None:
        return [Ranked(label_id, 1.0, True) for label_id in verdict]
    return ranking[:1] + [ranked for ranked in ranking[1:] if ranked.confident]


def stored_rankings(message_ids: Collection[int]) -> Rankings:
    rows = Prediction.objects.filter(message__in=message_ids).values_list("message", "label_set", "ranking")
    return {(message, label_set): [Ranked(*entry) for entry in ranking] for message, label_set, ranking in rows}


def retag(message_ids: Collection[int]) -> None:
    """Bring these messages' tags into line with their annotations and predictions."""
    with transaction.atomic():
        messages = counted().filter(pk__in=message_ids).select_for_update(no_key=True).order_by("pk")
        existing = list(messages.values_list("pk", flat=True))
        write_tags(existing, stored_rankings(existing))


def write_tags(message_ids: Sequence[int], rankings: Mapping[tuple[int, int], Ranking]) -> None:
    """The same, for a caller that has locked the messages and holds their rankings in every set."""
    verdicts = verdicts_on(message_ids)
    labels = set(Label.objects.order_by().values_list("pk", flat=True))  # A prediction can outlive its label.
    Tag.objects.filter(message__in=message_ids).delete()
    rows = (
        (key[0], ranked.label_id, ranked.confident, key in verdicts)
        for key in {**rankings, **verdicts}
        for ranked in counted_labels(rankings.get(key, []), verdicts.get(key))
        if ranked.label_id in labels
    )
    bulk.insert(Tag, ["message_id", "label_id", "confident", "by_person"], rows)


def tagged_labels(message_ids: Collection[int], label_set: str) -> dict[int, list[int]]:
    """Each message's label ids in one set, best first."""
    tags = Tag.objects.filter(message__in=message_ids, label__label_set__name=label_set).order_by("pk")
    labels = defaultdict(list)
    for message, label in tags.values_list("message", "label"):
        labels[message].append(label)
    return labels
