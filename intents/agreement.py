"""How well the people who label a set agree."""

from core.errors import Refusal
from intents.models import LabelSet
from intents.review import shared_ballots
from intents.verdicts import NO_RATER
from learn.agreement import Agreement, Answer, measure_agreement

MAX_RATERS = 500  # Every two are compared. More than this is a column of customers, not of annotators.


def agreement_in(label_set: LabelSet) -> Agreement:
    """Of blind votes by named people. Whoever corrects a label has seen it, so corrections are left out."""
    names = dict(label_set.labels.values_list("pk", "name"))
    answers = [
        Answer(message_id, rater, frozenset(names[pk] for pk in label_ids if pk in names))
        for message_id, ballot in shared_ballots(label_set).items()
        for rater, label_ids in ballot.votes.items()
        if rater != NO_RATER
    ]
    if len({answer.rater for answer in answers}) > MAX_RATERS:
        raise Refusal(f"Agreement is measured among {MAX_RATERS} people at most; check the rater column.")
    return measure_agreement(answers)
