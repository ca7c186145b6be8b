"""Take pending messages through the models, a batch at a time."""

import logging
import time
from collections.abc import Sequence

from django.db import OperationalError, transaction
from django.db.models import QuerySet

from assist.analysis import Analysis, Analyzer, current_analyzer
from assist.models import Suggestion
from assist.suggestions import insert_suggestions
from core import bulk, progress
from core.errors import explain
from crm.announcing import announce
from feedback import queue
from feedback.cleaning import Cleaned
from feedback.intake import LIVE_BATCH_SIZE
from feedback.models import Embedding, Message
from feedback.queue import Batch, Claimed
from feedback.vectors import insert_vectors
from intents.models import TOPIC, Annotation, Prediction
from intents.predictions import insert_predictions
from intents.tags import write_tags
from intents.verdicts import Verdict, verdicts_from
from topics.models import Membership
from topics.placement import insert_memberships

logger = logging.getLogger(__name__)

BATCH_SECONDS = 0.8
LEAST_SHARE = 0.1
POLL_SECONDS = 0.1
RECOUNT_SECONDS = 2
HARMLESS = ("", "Where is my order?")
DERIVED = (Embedding, Prediction, Suggestion)

Outcome = tuple[Message.Status, Analysis]


def process_batch(share: float = 1) -> int:
    """Claim a batch and finish it. Returns its size, which is 0 when nothing was waiting."""
    # Loaded before the claim: a model that cannot be loaded is no message's fault.
    analyzer = current_analyzer()
    batch = queue.claim(share / (1 + sum(model.classifier.cost for model in analyzer.models)))
    if batch is None:
        return 0
    while True:
        try:
            outcomes = _analyze(analyzer, batch.messages)
        except BaseException:  # Neither a Ctrl-C nor a fault of the machine counts against the messages.
            queue.release(batch)
            raise
        try:
            if _save(batch, outcomes, analyzer):
                return len(batch.messages)
        except OperationalError:  # A full disk can have room for a claim, and none for the results.
            queue.release(batch)
            raise
        analyzer = current_analyzer()


class Pace:
    """Sizes a worker's batches by how long the last one took, since a live message has to wait for it."""

    def __init__(self) -> None:
        self._share = 0.25

    def process_batch(self) -> int:
        start = time.monotonic()
        count = process_batch(self._share)
        if count > LIVE_BATCH_SIZE or time.monotonic() - start > BATCH_SECONDS:  # A few live ones tell nothing.
            self._share = min(max(self._share * BATCH_SECONDS / (time.monotonic() - start), LEAST_SHARE), 1)
        return count


pace = Pace()


def finish(messages: QuerySet[Message]) -> None:
    """Work, beside any running workers, until none of these messages that are pending now is left."""
    waiting = messages.filter(status=Message.Status.PENDING)
    waiting = waiting.filter(pk__lte=waiting.order_by("-pk").values_list("pk", flat=True).first() or 0)
    if not (remaining := waiting.count()):
        return
    current_analyzer()  # Its own progress, on first use, comes before ours.
    advance = progress.begin("Processing messages", remaining)
    while remaining:
        recount_at = time.monotonic() + RECOUNT_SECONDS
        while (processed := process_batch()) and time.monotonic() < recount_at:
            pass
        left = waiting.count()
        advance(max(0, remaining - left))
        remaining = left
        if remaining and not processed:  # Another worker holds the rest.
            time.sleep(POLL_SECONDS)


def _analyze(analyzer: Analyzer, messages: Sequence[Claimed]) -> dict[int, Outcome]:
    """If a batch fails, its halves are tried apart, until the message that is the cause fails alone."""
    if messages[0].attempts >= queue.MAX_ATTEMPTS:
        return {messages[0].id: _failure("Workers kept stopping while they processed it.")}
    topics = _given_topics(messages)
    try:
        analyses = analyzer.analyze([(message.subject, message.text) for message in messages], topics)
    except Exception as error:
        if half := len(messages) // 2:
            return _analyze(analyzer, messages[:half]) | _analyze(analyzer, messages[half:])
        analyzer.analyze([HARMLESS])  # If this fails too, the message is not to blame.
        logger.exception("Message %s failed.", messages[0].id)
        return {messages[0].id: _failure(explain(error))}
    return {message.id: (analysis.status, analysis) for message, analysis in zip(messages, analyses, strict=True)}


def _failure(reason: str) -> Outcome:
    return Message.Status.FAILED, Analysis(Cleaned("", "", reason))


def _given_topics(messages: Sequence[Claimed]) -> list[Verdict | None]:
    annotations = Annotation.objects.filter(message__in=[message.id for message in messages], label_set__name=TOPIC)
    verdicts = {message_id: verdict for (message_id, _), verdict in verdicts_from(annotations).items()}
    return [verdicts.get(message.id) for message in messages]


@transaction.atomic
def _save(batch: Batch, outcomes: dict[int, Outcome], analyzer: Analyzer) -> bool:
    """False means that a model changed meanwhile: its refresh has passed these messages by, so they are redone."""
    if not analyzer.is_current():
        return False
    held = queue.still_held(batch)
    ids = list(held.select_for_update(no_key=True).order_by("pk").values_list("pk", flat=True))
    for derived in DERIVED:  # An edited message has earlier results.
        derived._default_manager.filter(message__in=ids).delete()

    analyses = {pk: outcomes[pk][1] for pk in ids}
    vectors = {pk: analysis.vector for pk, analysis in analyses.items() if analysis.vector is not None}
    found = {pk: analyses[pk].findings for pk in vectors}
    insert_vectors(vectors.items(), analyzer.encoder)
    for model in analyzer.models:
        insert_predictions(model, list(found), [own.rankings[model.label_set_id] for own in found.values()])
    write_tags(ids, {(pk, set_id): ranking for pk, own in found.items() for set_id, ranking in own.rankings.items()})
    moved = set(Membership.objects.filter(message__in=list(found), by_person=True).values_list("message", flat=True))
    Membership.objects.filter(message__in=ids).exclude(message__in=moved).delete()
    insert_memberships((pk, subtopic_id) for pk in found if pk not in moved for subtopic_id in found[pk].subtopic_ids)
    insert_suggestions((pk, own.suggestions) for pk, own in found.items())
    bulk.update(
        Message,
        ["status", "cleaned", "language", "reason", "leased_until"],
        (
            (outcomes[pk][0].value, a.cleaned.text, a.cleaned.language, a.cleaned.skip_reason, None, pk)
            for pk, a in analyses.items()
        ),
    )
    announce(list(found))
    return True
