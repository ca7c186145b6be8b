"""Choose what the queue serves next: mostly what teaches the model most, and a random share that measures it."""

import random
from collections.abc import Iterable
from hashlib import blake2b

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from core import bulk
from core.jobs import Summary
from feedback.queue import lock_finished
from feedback.vectors import Encoded, active_encoder, load_encoded
from intents.labels import lock
from intents.models import LabelSet, QueueItem, Turn
from intents.predictions import load_model
from intents.queue import HOLD, answers_on, needs_answers, open_messages
from learn.classifier import Features
from learn.classifier.examples import copy_key
from learn.classifier.selection import most_useful

RANDOM_EVERY = 5
QUEUE_LENGTH = 200  # It is chosen again long before a team gets to its end.
MAX_CANDIDATES = 10_000  # Each time another sample, which keeps the job at seconds on any number of messages.


def order_queue(label_set: LabelSet) -> Summary:
    waiting = open_messages(label_set)
    started = list(waiting.filter(Exists(answers_on(label_set))).order_by("pk").values_list("pk", flat=True))
    # What someone could not decide would otherwise stay the most uncertain for ever.
    skipped = label_set.turns.filter(message=OuterRef("pk"), state=Turn.State.SKIPPED)
    untouched = waiting.filter(~Exists(answers_on(label_set)), ~Exists(skipped)).values_list("pk", flat=True)
    chosen = _choose(label_set, list(untouched))

    held = label_set.turns.filter(
        message=OuterRef("message"), state=Turn.State.HELD, handed_at__gt=timezone.now() - HOLD
    )
    items = label_set.queue_items.filter(~Exists(held))
    with transaction.atomic():
        lock(label_set)
        items.filter(~needs_answers(label_set, "message")).delete()
        if chosen:  # Otherwise only copies and skipped messages are left, and any order will do.
            items.filter(~Exists(answers_on(label_set, "message"))).delete()
        queued = set(label_set.queue_items.values_list("message", flat=True))
        wanted = dict.fromkeys([pk for pk in started if pk not in queued][:QUEUE_LENGTH], False) | chosen
        existing = lock_finished(list(wanted))
        rows = ((pk, label_set.pk, drawn) for pk, drawn in wanted.items() if pk in existing and pk not in queued)
        bulk.insert(QueueItem, ["message_id", "label_set_id", "random"], rows)
    return {"label_set": label_set.name, "queued": len(wanted)}


def _choose(label_set: LabelSet, message_ids: list[int]) -> dict[int, bool]:
    """Message ids in serving order, each with whether it was drawn at random."""
    # A message's lot never changes, and the useful ones are taken from the rest. Were the share drawn from what they
    # leave, it would hold fewer and fewer hard messages, and flatter the model.
    lots = {pk: _lot(label_set, pk) for pk in message_ids}
    share = sorted((pk for pk in lots if lots[pk] % RANDOM_EVERY == 0), key=lots.__getitem__)
    rest = [pk for pk in lots if lots[pk] % RANDOM_EVERY]

    encoder = active_encoder()
    answered = label_set.annotations.order_by("-pk").values_list("message", flat=True)[:MAX_CANDIDATES]
    labelled = load_encoded(set(answered), encoder)
    seen = {copy_key(text) for text in labelled.texts}
    front = load_encoded(share[:QUEUE_LENGTH], encoder)
    by_lot = sorted(range(len(front.ids)), key=lambda row: lots[front.ids[row]])
    drawn = [front.ids[row] for row in _new_rows(front, seen, by_lot)]
    sample = random.Random(len(rest)).sample(rest, min(len(rest), MAX_CANDIDATES))
    useful = _most_useful(label_set, load_encoded(sample, encoder), labelled, seen)

    chosen: dict[int, bool] = {}
    while (drawn or useful) and len(chosen) < QUEUE_LENGTH:
        is_random = bool(drawn) and (not useful or len(chosen) % RANDOM_EVERY == RANDOM_EVERY // 2)
        chosen[(drawn if is_random else useful).pop(0)] = is_random
    return chosen


def _most_useful(label_set: LabelSet, candidates: Encoded, labelled: Encoded, seen: set[str]) -> list[int]:
    rows = _new_rows(candidates, seen, range(len(candidates.ids)))
    if not rows:
        return []
    features = Features([candidates.texts[row] for row in rows], candidates.vectors[rows])
    version = label_set.versions.filter(active=True).first()
    model = load_model(version) if version else None
    probabilities = model.scores(features).probabilities if model else None
    order = most_useful(probabilities, features.vectors, labelled.vectors, QUEUE_LENGTH)
    return [candidates.ids[rows[place]] for place in order]


def _new_rows(messages: Encoded, seen: set[str], rows: Iterable[int]) -> list[int]:
    """The first row with each text that has not been seen. A copy teaches and measures nothing more."""
    new = []
    for row in rows:
        if (key := copy_key(messages.texts[row])) not in seen:
            seen.add(key)
            new.append(row)
    return new


def _lot(label_set: LabelSet, message_id: int) -> int:
    return int.from_bytes(blake2b(f"{label_set.pk} {message_id}".encode(), digest_size=8).digest())
