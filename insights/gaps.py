"""Content gaps: what customers keep asking that no article answers."""

from typing import NamedTuple

import numpy as np

from assist.conditions import unanswered
from core import state
from core.mirrors import Ids
from crawler.library import LIBRARY, LoadedLibrary, load_library
from crawler.models import Article
from feedback.models import Message
from feedback.vectors import Encoded, active_encoder, load_encoded
from insights.scope import Scope
from learn.arrays import Mask
from topics.models import SubTopic

SHOWN_GAPS = 20
MIN_UNANSWERED = 3
# Even a well-covered sub-topic has a few odd questions. So many of them deserve an article however large it is.
MIN_SHARE = 0.2
ALWAYS_A_GAP = 20
TYPICAL_QUESTIONS = 3
READ_QUESTIONS = 50  # The latest of a gap, to find its typical ones.


class Gap(NamedTuple):
    subtopic: SubTopic
    unanswered_ids: Ids
    messages: int
    questions: list[Message]
    nearest: Article | None


def content_gaps(scope: Scope) -> list[Gap]:
    """Sub-topics by how many of their questions go unanswered."""
    ledger, members = scope.ledger, scope.ledger.members
    sizes = np.bincount(members.subtopic.compress(ledger.holds(scope.messages, members.message)))
    rows = np.flatnonzero(ledger.holds(scope.messages & unanswered(ledger), members.message))
    questions, homes = members.message.take(rows), members.subtopic.take(rows)
    counts = np.bincount(homes, minlength=len(sizes))
    lacking = np.flatnonzero(counts >= np.clip(MIN_SHARE * sizes, MIN_UNANSWERED, ALWAYS_A_GAP)).tolist()
    active = set(SubTopic.objects.filter(status=SubTopic.Status.ACTIVE).values_list("pk", flat=True))
    largest = sorted(active.intersection(lacking), key=lambda pk: (-counts[pk], pk))[:SHOWN_GAPS]
    subtopics = SubTopic.objects.select_related("topic").in_bulk(largest)
    encoder, ids = active_encoder(), {pk: questions.compress(homes == pk) for pk in largest}
    library = load_library(encoder, state.get(LIBRARY))
    read = load_encoded({one for own in ids.values() for one in own[-READ_QUESTIONS:].tolist()}, encoder)
    found = {pk: _typical_and_nearest(read, np.isin(read.ids, ids[pk][-READ_QUESTIONS:]), library) for pk in largest}
    typical = Message.objects.in_bulk([one for own, _ in found.values() for one in own])
    nearest = Article.objects.only("title", "url").in_bulk([article for _, article in found.values()])
    return [
        Gap(
            subtopics[pk],
            ids[pk],
            int(sizes[pk]),
            [typical[one] for one in own if one in typical],
            nearest.get(article),
        )
        for pk, (own, article) in found.items()
    ]


def _typical_and_nearest(read: Encoded, chosen: Mask, library: LoadedLibrary) -> tuple[list[int], int | None]:
    """Judged by the unanswered questions alone, since an article may cover the rest of their sub-topic."""
    if not len(rows := np.flatnonzero(chosen)):
        return [], None
    centre = read.vectors[rows].mean(axis=0)
    by_text = {
        read.texts[row]: read.ids[row] for row in rows[np.argsort(-(read.vectors[rows] @ centre), kind="stable")]
    }
    nearest = library.article_ids[int((library.index.summaries @ centre).argmax())] if library.article_ids else None
    return list(by_text.values())[:TYPICAL_QUESTIONS], nearest
