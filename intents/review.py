"""Answers that deserve a second look: those that people disagree on, and those that the model doubts."""

from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef

from intents.annotations import votes_in
from intents.models import Annotation, LabelSet, Suspect
from intents.verdicts import Ballot, Verdict, ballots_from, verdicts_on


class Dispute(NamedTuple):
    message_id: int
    raters: dict[Verdict, list[str]]  # By answer, the commonest first.
    verdict: Verdict | None  # None for a tie.


def shared_ballots(label_set: LabelSet) -> dict[int, Ballot]:
    """Those of the messages that several people have answered, by message id."""
    tally = votes_in(label_set).values("message").annotate(raters=Count("rater", distinct=True))
    annotations = label_set.annotations.filter(message__in=tally.filter(raters__gt=1).values("message"))
    return {message: ballot for (message, _), ballot in ballots_from(annotations).items()}


def disputes(label_set: LabelSet) -> list[Dispute]:
    """Ties first, then the narrowest majorities. A message that still waits for answers stays hidden."""
    found = []
    for message_id, ballot in shared_ballots(label_set).items():
        raters: dict[Verdict, list[str]] = {}
        for rater, answer in ballot.votes.items():
            raters.setdefault(tuple(sorted(answer)), []).append(rater)
        if len(raters) > 1 and ballot.is_complete() and not ballot.corrections:
            commonest_first = dict(sorted(raters.items(), key=lambda entry: -len(entry[1])))
            found.append(Dispute(message_id, commonest_first, ballot.verdict()))
    return sorted(found, key=_urgency)


def suspects(label_set: LabelSet) -> list[Suspect]:
    """Probable mistakes, without those that someone has decided on or changed since the training."""
    decided = label_set.annotations.filter(message=OuterRef("message"), origin=Annotation.Origin.CORRECTION)
    doubted = list(Suspect.objects.filter(~Exists(decided), model__label_set=label_set).order_by("pk"))
    verdicts = verdicts_on([suspect.message_id for suspect in doubted])
    in_use = set(label_set.labels.values_list("pk", flat=True))

    def is_current(suspect: Suspect) -> bool:
        verdict = verdicts.get((suspect.message_id, label_set.pk))
        return verdict is not None and set(verdict) == set(suspect.given) and in_use >= set(suspect.suggested)

    return list(filter(is_current, doubted))


def _urgency(dispute: Dispute) -> tuple[bool, float, int]:
    sizes = [len(raters) for raters in dispute.raters.values()]
    return dispute.verdict is not None, sizes[0] / sum(sizes), dispute.message_id
