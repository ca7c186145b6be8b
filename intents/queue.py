"""The annotation queue: which messages a person gets next, and what they do with them."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from core import jobs
from core.errors import Refusal
from feedback.models import Message
from intents.annotations import give_answer, votes_in
from intents.labels import lock
from intents.models import Annotation, LabelSet, QueueItem, Turn
from intents.tags import retag
from intents.verdicts import NO_RATER, counting

HAND_SIZE = 3  # The page holds the next messages already, so that nobody waits for the server.
HOLD = timedelta(minutes=10)  # Then a message that someone left open goes to others.
LOOK_AHEAD = 60  # Enough to get past the hands of twenty people.
REORDER_EVERY = 20  # Answers of one person.


def labels_sample() -> bool:
    """The queue serves the sample company until there are messages of the user's own."""
    return not Message.objects.filter(source__is_sample=False, status=Message.Status.DONE).exists()


def answers_on(label_set: LabelSet, message: str = "pk") -> QuerySet[Annotation]:
    """For a subquery, whose outer query has the message's id in the named field."""
    return counting(Annotation.objects.filter(label_set=label_set, message=OuterRef(message)))


def needs_answers(label_set: LabelSet, message: str = "pk") -> Q:
    """`Ballot.is_complete` and corrections, as a condition for the database."""
    settles = Q(rater=NO_RATER) | Q(origin=Annotation.Origin.CORRECTION)
    tally = answers_on(label_set, message).values("message")
    tally = tally.annotate(raters=Count("rater", distinct=True), settling=Count("pk", filter=settles))
    return ~Q(Exists(tally.filter(Q(raters__gte=label_set.required_annotators) | Q(settling__gt=0))))


def open_messages(label_set: LabelSet) -> QuerySet[Message]:
    messages = Message.objects.filter(status=Message.Status.DONE, source__is_sample=labels_sample())
    return messages.filter(needs_answers(label_set))


def deal(label_set: LabelSet, rater: str) -> list[Message]:
    """The next few messages for this person, which others then get only if nothing else is left."""
    items = _items_for(label_set, rater)
    if len(items) < HAND_SIZE:
        _top_up(label_set, rater)
        items = _items_for(label_set, rater)
    with transaction.atomic():
        lock(label_set)
        hand = _free_first(label_set, rater, items)[:HAND_SIZE]
        locked = Message.objects.select_for_update(no_key=True).order_by("pk").only("cleaned")
        messages = locked.in_bulk([item.message_id for item in hand])
        hand = [item for item in hand if item.message_id in messages]
        Turn.objects.bulk_create(
            [Turn(label_set=label_set, rater=rater, message_id=item.message_id, random=item.random) for item in hand],
            update_conflicts=True,
            unique_fields=["message", "label_set", "rater"],
            update_fields=["state", "handed_at"],
        )
    return [messages[item.message_id] for item in hand]


@transaction.atomic
def answer(label_set: LabelSet, rater: str, message_id: int, label_ids: Sequence[int]) -> None:
    """It is kept even if others have settled the message meanwhile."""
    turn = _take_turn(label_set, rater, message_id, Turn.State.ANSWERED)
    origin = Annotation.Origin.RANDOM if turn.random else Annotation.Origin.USEFUL
    give_answer(message_id, label_set, label_ids, rater=rater, origin=origin)
    if count_turns(label_set, rater, Turn.State.ANSWERED) % REORDER_EVERY == 0:
        jobs.enqueue("order_queue", label_set.name)


@transaction.atomic
def skip(label_set: LabelSet, rater: str, message_id: int) -> None:
    _take_turn(label_set, rater, message_id, Turn.State.SKIPPED)


@transaction.atomic
def undo(label_set: LabelSet, rater: str, message_id: int) -> None:
    """Take back an answer or a skip."""
    turn = _take_turn(label_set, rater, message_id, Turn.State.HELD)
    votes_in(label_set).filter(message=message_id, rater=rater).delete()
    retag([message_id])
    label_set.queue_items.get_or_create(message_id=message_id, defaults={"random": turn.random})


def forget_skips(label_set: LabelSet, rater: str) -> None:
    label_set.turns.filter(rater=rater, state=Turn.State.SKIPPED).delete()


def count_turns(label_set: LabelSet, rater: str, state: Turn.State) -> int:
    return label_set.turns.filter(rater=rater, state=state).count()


def _take_turn(label_set: LabelSet, rater: str, message_id: int, state: Turn.State) -> Turn:
    lock(label_set)
    turn = label_set.turns.filter(rater=rater, message=message_id).first()
    if turn is None:
        raise Refusal("That message is no longer in your queue; reload the page.")
    turn.state = state
    turn.save()
    return turn


def _new_to(rater: str, label_set: LabelSet, message: str) -> Q:
    skipped = label_set.turns.filter(message=OuterRef(message), rater=rater, state=Turn.State.SKIPPED)
    return Q(~Exists(answers_on(label_set, message).filter(rater=rater)), ~Exists(skipped))


def _items_for(label_set: LabelSet, rater: str) -> list[QueueItem]:
    items = label_set.queue_items.filter(_new_to(rater, label_set, "message"), needs_answers(label_set, "message"))
    # As a subquery, the messages cannot tempt the database to start from them and sort all that it finds.
    served = Message.objects.filter(pk=OuterRef("message"), status="done", source__is_sample=labels_sample())
    return list(items.filter(Exists(served)).order_by("pk")[:LOOK_AHEAD])


def _top_up(label_set: LabelSet, rater: str) -> None:
    """Serve the newest messages until the job has chosen better ones."""
    queued = label_set.queue_items.filter(message=OuterRef("pk"))
    waiting = open_messages(label_set).filter(~Exists(queued), _new_to(rater, label_set, "pk"))
    newest = waiting.order_by("-pk").values_list("pk", flat=True)[:LOOK_AHEAD]
    items = [QueueItem(label_set=label_set, message_id=pk) for pk in newest]
    if items:
        QueueItem.objects.bulk_create(items, ignore_conflicts=True)
        jobs.enqueue("order_queue", label_set.name)


def _free_first(label_set: LabelSet, rater: str, items: list[QueueItem]) -> list[QueueItem]:
    """Those that this person holds already, then those that still need someone, then those that others hold."""
    ids = [item.message_id for item in items]
    held = label_set.turns.filter(message__in=ids, state=Turn.State.HELD, handed_at__gt=timezone.now() - HOLD)
    holders = set(held.values_list("message", "rater"))
    voters = set(counting(label_set.annotations.filter(message__in=ids)).values_list("message", "rater"))
    people = Counter(message for message, _ in holders | voters)

    def rank(item: QueueItem) -> int:
        if (item.message_id, rater) in holders:
            return 0
        return 1 if people[item.message_id] < label_set.required_annotators else 2

    return sorted(items, key=rank)
