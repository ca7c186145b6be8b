"""What people have decided about a message, out of their separate answers."""

from collections import Counter, defaultdict
from collections.abc import Collection

from django.db.models import QuerySet

from intents.models import Annotation

Verdict = tuple[int, ...]  # Label ids. Empty means that no label applies.
Verdicts = dict[tuple[int, int], Verdict]  # By message id and label set id.


def verdicts_on(message_ids: Collection[int]) -> Verdicts:
    return verdicts_from(Annotation.objects.filter(message__in=message_ids))


def verdicts_from(annotations: QuerySet[Annotation]) -> Verdicts:
    """A correction stands as it is. Otherwise the raters vote, and a tie decides nothing."""
    answers: dict[tuple[int, int, bool], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    corrector = {}
    rows = annotations.order_by("pk").values_list(
        "message", "label_set", "label_set__multi_label", "rater", "label", "origin"
    )
    for message, label_set, multi_label, rater, label, origin in rows:
        answers[message, label_set, multi_label][rater] += [label] if label else []
        if origin == Annotation.Origin.CORRECTION:
            corrector[message, label_set] = rater

    verdicts = {}
    for (message, label_set, multi_label), by_rater in answers.items():
        key = (message, label_set)
        verdict = tuple(by_rater[corrector[key]]) if key in corrector else _vote(by_rater.values(), multi_label)
        if verdict is not None:
            verdicts[key] = verdict
    return verdicts


def _vote(answers: Collection[list[int]], multi_label: bool) -> Verdict | None:
    votes = Counter(label for answer in answers for label in answer).most_common()
    if multi_label:
        chosen = tuple(label for label, count in votes if 2 * count > len(answers))
        return chosen if chosen or 2 * sum(not answer for answer in answers) > len(answers) else None
    is_tied = len(votes) > 1 and votes[0][1] == votes[1][1]
    return None if is_tied or not votes else (votes[0][0],)
