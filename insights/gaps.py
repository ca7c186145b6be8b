"""Content gaps: what customers keep asking that no article answers."""

from typing import NamedTuple

import numpy as np

from assist.conditions import unanswered
from core import state
from core.mirrors import Ids
from crawler.library import LIBRARY, LoadedLibrary, load_library
from crawler.models import Article
from feedback.models import Message
from feedback.vectors import active_encoder, load_encoded
from insights.scope import Scope
from topics.models import SubTopic

SHOWN_GAPS = 20
MIN_UNANSWERED = 3
# Even a well-covered sub-topic has a few odd questions. So many of them deserve an article however large it is.
MIN_SHARE = 0.2
ALWAYS_A_GAP = 20
TYPICAL_QUESTIONS = 3
READ_QUESTIONS = 100  # The latest of a gap, to find its typical ones.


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
    library = load_library(active_encoder(), state.get(LIBRARY))
    ids = {pk: questions.compress(homes == pk) for pk in largest}
    return [
        Gap(subtopics[pk], ids[pk], int(sizes[pk]), *_typical_and_nearest(ids[pk][-READ_QUESTIONS:].tolist(), library))
        for pk in largest
    ]


def _typical_and_nearest(message_ids: list[int], library: LoadedLibrary) -> tuple[list[Message], Article | None]:
    """Judged by the unanswered questions alone, since an article may cover the rest of their sub-topic."""
    ids, texts, vectors = load_encoded(message_ids, active_encoder())
    if not ids:
        return [], None
    centre = vectors.mean(axis=0)
    by_text = {texts[row]: ids[row] for row in np.argsort(-(vectors @ centre), kind="stable")}
    typical = list(Message.objects.filter(pk__in=list(by_text.values())[:TYPICAL_QUESTIONS]))
    if not library.article_ids:
        return typical, None
    nearest = library.article_ids[int((library.index.summaries @ centre).argmax())]
    return typical, Article.objects.only("title", "url").filter(pk=nearest).first()
