"""Suggest articles, and learn from the ones that agents use."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from django.db import transaction

from assist.models import ArticleLink, Suggestion
from core import bulk, jobs, progress, state
from core.jobs import Summary
from crawler.library import EDITED, LIBRARY, LoadedLibrary, encode_articles, load_library
from crawler.models import Article
from feedback.models import Message
from feedback.queue import lock_finished
from feedback.vectors import active_encoder, encoded_pages, load_encoded
from learn.arrays import Matrix, Vector
from learn.retrieval import Calibration, History, Ranker, fit_calibration

HISTORY = "history"  # The revision that changes when links have been learned.
REFRESHED = "suggestions_refreshed"
CALIBRATION = "calibration"
MAX_HISTORY = 20_000


class Suggested(NamedTuple):
    article_id: int
    passage: int
    score: float
    confident: bool


@dataclass(frozen=True)
class Suggester:
    library: LoadedLibrary
    ranker: Ranker
    history_ids: list[int]  # The message behind each row of the ranker's history.

    def suggest(self, texts: Sequence[str], vectors: Matrix) -> list[list[Suggested]]:
        article_ids = self.library.article_ids
        return [
            [Suggested(article_ids[m.document], m.passage, round(m.score, 4), m.confident) for m in matches]
            for matches in self.ranker.rank(texts, vectors)
        ]

    def similar_messages(self, vector: Vector, limit: int) -> list[int]:
        return [self.history_ids[row] for row in self.ranker.similar(vector, limit).tolist()]


@lru_cache(maxsize=1)
def load_suggester(encoder: str, library_revision: str | None, history_revision: str | None) -> Suggester:
    library = load_library(encoder, library_revision)
    message_ids, history = _load_history(library, encoder)
    calibration = Calibration.from_dict(fitted) if (fitted := state.get(CALIBRATION)) else None
    return Suggester(library, Ranker(library.index, history, calibration), message_ids)


def _load_history(library: LoadedLibrary, encoder: str) -> tuple[list[int], History | None]:
    documents: dict[int, dict[bool, list[int]]] = defaultdict(lambda: {True: [], False: []})
    links = ArticleLink.objects.order_by("-message").values_list("message", "article", "helpful")
    for message_id, article, helpful in links.iterator():
        if article in library.documents:
            if len(documents) == MAX_HISTORY and message_id not in documents:
                break
            documents[message_id][helpful].append(library.documents[article])
    if not documents:
        return [], None
    ids, texts, vectors = load_encoded(documents, encoder)
    used, rejected = ([tuple(sorted(set(documents[pk][helpful]))) for pk in ids] for helpful in (True, False))
    return ids, History(texts, vectors, used, rejected) if ids else None


def insert_suggestions(found: Iterable[tuple[int, list[Suggested]]]) -> None:
    rows = [(pk, rank, *suggested) for pk, suggestions in found for rank, suggested in enumerate(suggestions)]
    # An article can be deleted at any moment, and the ranker hears of it a little later.
    existing = set(Article.objects.filter(pk__in={row[2] for row in rows}).values_list("pk", flat=True))
    bulk.insert(Suggestion, ["message_id", "rank", *Suggested._fields], (row for row in rows if row[2] in existing))


def rate_article(message: Message, article: Article, *, helpful: bool) -> None:
    ArticleLink.objects.update_or_create(message=message, article=article.key, defaults={"helpful": helpful})
    jobs.enqueue("learn_links")


def learn_links() -> Summary:
    """Put the links recorded so far to use for new messages."""
    encoder = active_encoder()
    library = load_library(encoder, state.get(LIBRARY))
    message_ids, history = _load_history(library, encoder)
    calibration = fit_calibration(library.index, history) if history else None
    with transaction.atomic():
        state.put(CALIBRATION, calibration.to_dict() if calibration else {})
        state.touch(HISTORY)
    return {"linked_messages": len(message_ids)}


def refresh_suggestions() -> Summary:
    """After a change to the library or a lot of new history: rank the articles again for every stored message."""
    encoder, edited = active_encoder(), state.get(EDITED)
    encode_articles(encoder)
    learned = learn_links()
    suggester = load_suggester(encoder, state.get(LIBRARY), state.get(HISTORY))
    finished = Message.objects.filter(status=Message.Status.DONE)
    advance = progress.begin("Updating suggestions", finished.count())
    for page in encoded_pages(finished, encoder):
        found = zip(page.ids, suggester.suggest(page.texts, page.vectors), strict=True)
        with transaction.atomic():
            ids = lock_finished(page.ids)
            Suggestion.objects.filter(message__in=ids).delete()
            insert_suggestions((pk, suggestions) for pk, suggestions in found if pk in ids)
        advance(len(page.ids))
    state.put(REFRESHED, edited or "")
    return {"articles": len(suggester.library.article_ids), **learned}


def are_stale() -> bool:
    """It stays true until a refresh has run to its end, so one that was interrupted is taken up again."""
    return bool((state.get(EDITED) or "") != (state.get(REFRESHED) or ""))
