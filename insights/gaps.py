"""Content gaps: what customers keep asking that no article answers, and the articles that do not earn their place."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
from django.db.models import Count, QuerySet

from assist.conditions import is_unanswered
from assist.models import ArticleLink, Suggestion
from core import state
from crawler.library import LIBRARY, LoadedLibrary, load_library
from crawler.models import Article
from feedback.models import Message
from feedback.vectors import active_encoder, load_encoded
from topics.models import Membership, SubTopic

SHOWN_GAPS = 20
MIN_UNANSWERED = 3
# Even a well-covered sub-topic has a few odd questions. So many of them deserve an article however large it is.
MIN_SHARE = 0.2
ALWAYS_A_GAP = 20
TYPICAL_QUESTIONS = 3
READ_QUESTIONS = 100  # The latest of a gap, to find its typical ones.


class Gap(NamedTuple):
    subtopic: SubTopic
    unanswered_ids: list[int]
    messages: int
    questions: list[Message]
    nearest: Article | None


class Standing(NamedTuple):
    article: Article
    suggested: int
    used: int
    rejected: int


def content_gaps(messages: QuerySet[Message]) -> list[Gap]:
    """Sub-topics by how many of their questions go unanswered."""
    members = Membership.objects.filter(subtopic__status=SubTopic.Status.ACTIVE)
    sizes = dict(members.filter(message__in=messages).values_list("subtopic").annotate(Count("message")))
    questions = defaultdict(list)
    for pk, message in members.filter(message__in=messages.filter(is_unanswered(True))).values_list(
        "subtopic", "message"
    ):
        questions[pk].append(message)
    lacking = [
        pk for pk, ids in questions.items() if len(ids) >= np.clip(MIN_SHARE * sizes[pk], MIN_UNANSWERED, ALWAYS_A_GAP)
    ]
    largest = sorted(lacking, key=lambda pk: (-len(questions[pk]), pk))[:SHOWN_GAPS]
    subtopics = SubTopic.objects.select_related("topic").in_bulk(largest)
    library = load_library(active_encoder(), state.get(LIBRARY))
    return [
        Gap(subtopics[pk], questions[pk], sizes[pk], *_typical_and_nearest(questions[pk], library)) for pk in largest
    ]


def _typical_and_nearest(message_ids: list[int], library: LoadedLibrary) -> tuple[list[Message], Article | None]:
    """Judged by the unanswered questions alone, since an article may cover the rest of their sub-topic."""
    ids, texts, vectors = load_encoded(sorted(message_ids)[-READ_QUESTIONS:], active_encoder())
    if not ids:
        return [], None
    centre = vectors.mean(axis=0)
    by_text = {texts[row]: ids[row] for row in np.argsort(-(vectors @ centre), kind="stable")}
    typical = list(Message.objects.filter(pk__in=list(by_text.values())[:TYPICAL_QUESTIONS]))
    if not library.article_ids:
        return typical, None
    nearest = library.article_ids[int((library.index.summaries @ centre).argmax())]
    return typical, Article.objects.only("title", "url").filter(pk=nearest).first()


def standings(messages: QuerySet[Message]) -> list[Standing]:
    """How often each article came first, was used and was found not helpful."""
    first = Suggestion.objects.filter(rank=0, message__in=messages)
    suggested = dict(first.values_list("article").annotate(Count("message")))
    links = ArticleLink.objects.filter(message__in=messages).values_list("article", "helpful").annotate(Count("pk"))
    verdicts = Counter({(name, helpful): count for name, helpful, count in links})
    return [
        Standing(
            article,
            suggested.get(article.pk, 0),
            used=sum(verdicts[name, True] for name in {article.key, article.url}),
            rejected=verdicts[article.key, False],
        )
        for article in Article.objects.filter(listed=True).only("key", "title", "url").order_by("title")
    ]
