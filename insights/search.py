"""Finding messages by their words or by their meaning."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from django import forms
from numpy.typing import NDArray

from assist.filters import MessageFilter
from core.mirrors import Ids
from feedback.mirrors import SIGNS, code_of
from feedback.vectors import active_encoder, encode, load_vectors
from insights.scope import Scope
from learn.arrays import largest_first
from learn.signs import agreement

WORDS, MEANING = "words", "meaning"
MAX_MATCHES = 200  # Every message is somewhat like every query, so a search by meaning has no natural end.
MIN_SIMILARITY = 0.25  # Keeps a query about something that nobody wrote about from filling the list.
SHORTLIST = 5000  # So many whole vectors are read from the database. Their signs alone say which.


class SearchForm(MessageFilter):
    by = forms.ChoiceField(
        choices=[(WORDS, WORDS), (MEANING, MEANING)], required=False, help_text=f"How `q` is read. Default: {WORDS}."
    )
    page = forms.IntegerField(min_value=1, max_value=10**9, required=False)


@dataclass(frozen=True)
class Found:
    ids: Ids
    ranks: NDArray[Any]  # When each was written or, if they were found by meaning, how close it is.

    def listed(self, start: int, stop: int) -> Ids:
        return self.ids[largest_first(self.ranks, stop)[start:]]


def find(scope: Scope, by: str) -> Found:
    """By words, the newest first and those without a date last; by meaning, the closest first."""
    text = " ".join(choice.text for choice in scope.choices if choice.name == "q")
    if by != MEANING or not text:
        messages = scope.ledger.messages
        return Found(messages.id[scope.messages], messages.written[scope.messages])
    return _closest(text, replace(scope, choices=[choice for choice in scope.choices if choice.name != "q"]))


def _closest(text: str, scope: Scope) -> Found:
    encoder, signs = active_encoder(), SIGNS.load()
    wanted = encode([text], encoder)[0]
    rows = np.flatnonzero(scope.ledger.holds(scope.messages, signs.message) & (signs.encoder == code_of(encoder)))
    shortlist = rows[largest_first(agreement(wanted, signs.bits)[rows], SHORTLIST)]
    ids, vectors = load_vectors(signs.message[shortlist].tolist(), encoder)
    similarities = vectors.reshape(len(ids), len(wanted)) @ wanted
    best = largest_first(similarities, min(MAX_MATCHES, int(np.count_nonzero(similarities >= MIN_SIMILARITY))))
    return Found(np.array(ids, dtype=np.uint32)[best], similarities[best])
