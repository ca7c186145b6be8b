"""What the messages that an article has answered say about the next one."""

import numpy as np
from scipy import sparse

from learn.arrays import Matrix, Vector, unit
from learn.retrieval.history import History
from learn.retrieval.library import Library
from learn.retrieval.words import Terms, Vocabulary, message_terms, row_lengths

# In its profile, an article's own text counts as this many messages.
OWN_WEIGHT = 2
# What customers ask about drifts, so a use counts half after this many later messages.
HALF_LIFE = 1_000
# Each new message is compared with the latest ones, one by one. Older ones count in their articles' averages only.
MAX_NEIGHBOURS = 3_000
MAX_NEIGHBOUR_CHARACTERS = 1_000
# A neighbour's likeness is its similarity plus this share of its TF-IDF cosine.
WORDS_SHARE = 0.5
# Its vote grows e-fold with each step of likeness, and at the given likeness it equals a standing vote for no article.
LIKENESS_STEP = 0.05
BLANK_VOTE_LIKENESS = 0.6


class Profiles:
    """The `documents` that agents have used. Every result has one column for each of them."""

    def __init__(self, library: Library, history: History) -> None:
        uses = _uses(history, len(library))
        self.documents = np.flatnonzero(uses.sum(axis=1))
        uses = uses[self.documents]
        self.vectors = unit(uses @ history.vectors + OWN_WEIGHT * library.summaries[self.documents])

        recency = 0.5 ** (np.arange(len(history), dtype=np.float32)[::-1] / HALF_LIFE)
        recent_uses = uses @ recency
        self.popularity: Vector = np.log1p(recent_uses / (1 + recent_uses.sum() / len(library)))

        latest = slice(-MAX_NEIGHBOURS, None)
        self._neighbours = history.vectors[latest]
        self._recency = recency[latest, None]
        self._uses = uses[:, latest]
        terms = message_terms(text[:MAX_NEIGHBOUR_CHARACTERS] for text in history.texts[latest])
        self._vocabulary = Vocabulary(terms)
        neighbours_terms = self._vocabulary.weigh(terms)
        self._neighbours_by_term = neighbours_terms.T.tocsr()
        self._lengths = row_lengths(self._uses @ neighbours_terms)

    def match(self, terms: Terms, vectors: Matrix) -> tuple[Matrix, Matrix]:
        """Return each message's TF-IDF cosine with an article's messages together, and the article's share of votes."""
        cosines = (self._vocabulary.weigh(terms) @ self._neighbours_by_term).toarray(order="F").T
        likeness = self._neighbours @ vectors.T + WORDS_SHARE * cosines
        votes = self._recency * np.exp((likeness - BLANK_VOTE_LIKENESS) / LIKENESS_STEP)
        return (self._uses @ cosines).T / self._lengths, (self._uses @ votes / (1 + votes.sum(axis=0))).T


def _uses(history: History, library_size: int) -> sparse.csr_array:
    """Return (documents, messages). A message with several links is shared between them."""
    links = np.array([len(used) for used in history.used])
    documents = np.array([document for used in history.used for document in used], dtype=np.int32)
    messages = np.repeat(np.arange(len(history), dtype=np.int32), links)
    weights = (1 / links[messages]).astype(np.float32)
    return sparse.csr_array((weights, (documents, messages)), shape=(library_size, len(history)))
