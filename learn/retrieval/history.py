"""What agents did with earlier messages, and what that says about a new one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from learn.arrays import Matrix, Vector, unit
from learn.retrieval.library import Library
from learn.retrieval.words import Terms, Vocabulary, message_terms, unit_rows

# In its profile, an article's own text counts as this many messages.
OWN_WEIGHT = 2
# What customers ask about drifts, so a use counts half after this many later messages.
HALF_LIFE = 1_000
# Counting words is the slow part of a rebuild, and it follows every click.
MAX_WORDED_MESSAGES = 5_000
MAX_WORDED_CHARACTERS = 1_000
# A verdict on one message starts to hold for another at the first similarity, and holds in full at the second.
NEAR_IDENTICAL = (0.8, 0.92)


@dataclass(frozen=True)
class History:
    """Earlier messages, oldest first, with the documents that agents used for each and found not helpful."""

    texts: Sequence[str]
    vectors: Matrix
    used: Sequence[tuple[int, ...]]
    rejected: Sequence[tuple[int, ...]]

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def answered(self) -> int:
        return sum(map(bool, self.used))

    def before(self, row: int) -> "History":
        return History(self.texts[:row], self.vectors[:row], self.used[:row], self.rejected[:row])


class Profiles:
    """For each of the `documents` that agents have used, the meaning and the words of the messages it answered."""

    def __init__(self, library: Library, history: History) -> None:
        uses = _uses(history, len(library))
        self.documents = np.flatnonzero(uses.sum(axis=1))

        recent_uses = uses @ 0.5 ** (np.arange(len(history))[::-1] / HALF_LIFE)
        self.popularity: Vector = np.log1p(recent_uses / (1 + recent_uses.mean())).astype(np.float32)

        uses = uses[self.documents]
        self.vectors = unit(uses @ history.vectors + OWN_WEIGHT * library.summaries[self.documents])

        terms = message_terms(text[:MAX_WORDED_CHARACTERS] for text in history.texts[-MAX_WORDED_MESSAGES:])
        self._vocabulary = Vocabulary(terms)
        self._documents_by_term = unit_rows(uses[:, -MAX_WORDED_MESSAGES:] @ self._vocabulary.weigh(terms)).T.tocsr()

    def match_words(self, terms: Terms) -> Matrix:
        """Return the TF-IDF cosine, as (messages, documents that have a profile)."""
        return np.asarray((self._vocabulary.weigh(terms) @ self._documents_by_term).toarray())


class Rejections:
    """The "not helpful" verdicts, which hold for near-identical messages only."""

    def __init__(self, history: History) -> None:
        verdicts = [(row, document) for row, documents in enumerate(history.rejected) for document in documents]
        self._vectors = history.vectors[[row for row, _ in verdicts]]
        self._documents = np.array([document for _, document in verdicts], dtype=np.intp)
        self._history = history
        self._rows_that_used: dict[int, list[int]] = defaultdict(list)
        for row, documents in enumerate(history.used):
            for document in documents:
                self._rows_that_used[document].append(row)

    def shares(self, vectors: Matrix, library_size: int) -> Matrix:
        """Return the share of "not helpful" among the verdicts that hold, as (messages, documents)."""
        shares = np.zeros((len(vectors), library_size), dtype=np.float32)
        similarities = vectors @ self._vectors.T
        near = (similarities > NEAR_IDENTICAL[0]).any(axis=0)
        for document in np.unique(self._documents[near]).tolist():
            against = _votes(similarities[:, near & (self._documents == document)])
            messages = np.flatnonzero(against)
            answered = self._history.vectors[self._rows_that_used.get(document, [])]
            in_favour = _votes(vectors[messages] @ answered.T)
            shares[messages, document] = against[messages] / np.maximum(against[messages] + in_favour, 1)
        return shares


def _votes(similarities: Matrix) -> Vector:
    start, full = NEAR_IDENTICAL
    return np.asarray(np.clip((similarities - start) / (full - start), 0, 1).sum(axis=1))


def _uses(history: History, library_size: int) -> sparse.csr_array:
    """Return (documents, messages). A message with several links is shared between them."""
    links = np.array([len(used) for used in history.used])
    documents = np.array([document for used in history.used for document in used], dtype=np.int32)
    messages = np.repeat(np.arange(len(history), dtype=np.int32), links)
    weights = (1 / links[messages]).astype(np.float32)
    return sparse.csr_array((weights, (documents, messages)), shape=(library_size, len(history)))
