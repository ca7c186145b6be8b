"""The one way in, for webhooks, files and CRMs alike: messages, with the labels and links that came with them."""

from collections.abc import Sequence

from django.db import transaction

from assist.models import ArticleLink
from core import jobs, state
from core.pooling import Pool
from crawler.library import EDITED
from feedback.incoming import Incoming
from feedback.intake import Outcome, Receipt, storable, store_messages
from feedback.models import Import, Message, Source
from intents.annotations import Answer, add_labels
from intents.models import TOPIC, LabelSet
from topics.placement import follow_topics


def record_post(source: Source, items: Sequence[Incoming], label_set: LabelSet | None) -> list[Receipt]:
    """Single messages that are posted at the same moment share a transaction, and so one wait for the disk."""
    if len(items) == 1 and not label_set:
        return [_singles.do((source, items[0]))]
    return record_feedback(source, items, label_set=label_set)


def _record_singles(posts: list[tuple[Source, Incoming]]) -> list[Receipt]:
    sources = sorted({source for source, _ in posts}, key=lambda source: source.pk)  # The order of their locks.
    with transaction.atomic():
        receipts = {
            own: iter(record_feedback(own, [item for source, item in posts if source == own])) for own in sources
        }
    return [next(receipts[source]) for source, _ in posts]


_singles = Pool(_record_singles)


def record_feedback(
    source: Source, items: Sequence[Incoming], *, label_set: LabelSet | None = None, imported_by: Import | None = None
) -> list[Receipt]:
    """All or nothing. Labels are read only if there is a set to put them in."""
    with transaction.atomic(savepoint=False):
        receipts = store_messages(source, items, imported_by=imported_by)
        taken = [
            (r.message_id, item)
            for r, item in zip(receipts, items, strict=True)
            if r.message_id and r.outcome != Outcome.CONFLICT
        ]
        if label_set:
            answers = [Answer(pk, item.rater, item.labels) for pk, item in taken if item.labels]
            add_labels(label_set, answers, from_sample=source.is_sample)
            known = {receipt.message_id for receipt in receipts if receipt.outcome == Outcome.REPEAT}
            if label_set.name == TOPIC and (relabelled := [a.message_id for a in answers if a.message_id in known]):
                transaction.on_commit(lambda: follow_topics(Message.objects.filter(pk__in=relabelled)))
        links = [ArticleLink(message_id=pk, article=storable(key)) for pk, item in taken for key in item.article_ids]
        if links:
            ArticleLink.objects.bulk_create(links, ignore_conflicts=True)
            if imported_by:  # An import learns from its links once, at its end.
                state.touch(EDITED)
            else:
                jobs.enqueue("learn_links")
    return receipts
