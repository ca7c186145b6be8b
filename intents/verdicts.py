"""What people have decided about a message, out of their separate answers."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from django.db.models import QuerySet

from intents.models import Annotation

Verdict = tuple[int, ...]  # Label ids. Empty means that no label applies.
Verdicts = dict[tuple[int, int], Verdict]  # By message id and label set id.

NO_RATER = ""  # An imported label that names nobody. It is a team's conclusion, not one person's vote.


@dataclass(slots=True)
class Ballot:
    """The answers on one message in one set, as label ids by rater."""

    multi_label: bool
    required: int
    votes: dict[str, list[int]] = field(default_factory=dict)
    corrections: dict[str, list[int]] = field(default_factory=dict)  # The latest is last.

    def is_complete(self) -> bool:
        return NO_RATER in self.votes or len(self.votes) >= self.required

    def verdict(self) -> Verdict | None:
        """A correction stands as it is. Otherwise the raters vote, once there are enough, and a tie decides nothing."""
        if self.corrections:
            return tuple(next(reversed(self.corrections.values())))
        return _vote(self.votes.values(), self.multi_label) if self.is_complete() else None


def verdicts_on(message_ids: Collection[int]) -> Verdicts:
    return verdicts_from(Annotation.objects.filter(message__in=message_ids))


def verdicts_from(annotations: QuerySet[Annotation]) -> Verdicts:
    verdicts = {key: ballot.verdict() for key, ballot in ballots_from(annotations).items()}
    return {key: verdict for key, verdict in verdicts.items() if verdict is not None}


def counting(annotations: QuerySet[Annotation]) -> QuerySet[Annotation]:
    """Answers with a retired label wait, unseen, in case it is restored."""
    return annotations.exclude(label__retired=True)


def ballots_from(annotations: QuerySet[Annotation]) -> dict[tuple[int, int], Ballot]:
    """By message id and label set id."""
    columns = ("label_set__multi_label", "label_set__required_annotators", "rater", "label", "origin")
    rows = counting(annotations).order_by("pk").values_list("message", "label_set", *columns)
    ballots: dict[tuple[int, int], Ballot] = {}
    for message, label_set, multi_label, required, rater, label, origin in rows:
        if (message, label_set) not in ballots:
            ballots[message, label_set] = Ballot(multi_label, required)
        ballot = ballots[message, label_set]
        answers = ballot.corrections if origin == Annotation.Origin.CORRECTION else ballot.votes
        answer = answers.setdefault(rater, [])
        if label and label not in answer:
            answer.append(label)
    return ballots


def _vote(answers: Collection[list[int]], multi_label: bool) -> Verdict | None:
    votes = Counter(label for answer in answers for label in answer).most_common()
    if multi_label:
        chosen = tuple(label for label, count in votes if 2 * count > len(answers))
        return chosen if chosen or 2 * sum(not answer for answer in answers) > len(answers) else None
    is_tied = len(votes) > 1 and votes[0][1] == votes[1][1]
    return None if is_tied or not votes else (votes[0][0],)
