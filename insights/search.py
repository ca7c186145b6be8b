"""Finding messages by their words or by their meaning."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from django import forms
from django.db.models import F, QuerySet

from assist.filters import MessageFilter
from core import bulk
from feedback.models import Embedding, Message
from feedback.vectors import active_encoder, encode, unpack
from insights.cohorts import NO_IDS, Cohort, Ids, load_cohort
from insights.scope import Scope

WORDS, MEANING = "words", "meaning"
MAX_MATCHES = 200  # Every message is somewhat like every query, so a search by meaning has no natural end.
MIN_SIMILARITY = 0.25  # Keeps a query about something that nobody wrote about from filling the list.
MAX_COMPARED = 200_000  # The newest; each one's vector is read from the database.


class SearchForm(MessageFilter):
    by = forms.ChoiceField(
        choices=[(WORDS, WORDS), (MEANING, MEANING)], required=False, help_text=f"How `q` is read. Default: {WORDS}."
    )
    page = forms.IntegerField(min_value=1, max_value=10**9, required=False)


class Found(NamedTuple):
    ids: Ids  # In the order in which they are listed.
    cohort: Cohort | None = None  # Their dates, unless they were found by meaning.
    not_compared: int = 0


def find(scope: Scope, by: str) -> Found:
    """By words, the newest first; by meaning, the closest first."""
    text = " ".join(choice.text for choice in scope.choices if choice.name == "q")
    if by != MEANING or not text:
        cohort = load_cohort(scope.messages)
        return Found(cohort.newest_first(), cohort)
    candidates = replace(scope, choices=[choice for choice in scope.choices if choice.name != "q"]).messages
    if not_compared := max(0, candidates.count() - MAX_COMPARED):
        candidates = candidates.order_by(F("created_at").desc(nulls_last=True), "-pk")[:MAX_COMPARED]
    return Found(_closest(text, candidates), not_compared=not_compared)


def _closest(text: str, candidates: QuerySet[Message]) -> Ids:
    encoder = active_encoder()
    wanted = encode([text], encoder)[0]
    stored = Embedding.objects.filter(encoder=encoder, message__in=candidates.values("pk"))
    ids, scores = [NO_IDS], [np.empty(0, dtype=np.float32)]
    for rows in bulk.chunks(stored.values_list("message", "vector").iterator()):
        ids.append(np.array([pk for pk, _ in rows]))
        scores.append(unpack((vector for _, vector in rows), len(rows)) @ wanted)
    found, similarities = np.concatenate(ids), np.concatenate(scores)
    best = np.lexsort((found, -similarities))[:MAX_MATCHES]
    return np.asarray(found[best[similarities[best] >= MIN_SIMILARITY]])
