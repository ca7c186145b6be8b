"""The evidence that an article answers a message."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from learn.arrays import Indices, Matrix
from learn.retrieval.library import Library
from learn.retrieval.profiles import Profiles
from learn.retrieval.words import message_terms

# Reading every passage of a large library would take longer than all the rest, so only these articles' are read.
SHORTLIST = 10
# Bounds the memory of the (messages, documents) arrays.
BATCH = 256


class Signals(NamedTuple):
    """Each is (messages, documents)."""

    meaning: Matrix  # Similarity to the article as a whole, or to the messages it answered if they are closer.
    words: Matrix  # The same by TF-IDF.
    bm25: Matrix  # Unlike a cosine, this finds one error code in a long article.
    passage: Matrix  # Similarity to its title or best passages.
    votes: Matrix  # Its share among the most similar earlier messages, as a square root so that a few votes count.
    popularity: Matrix


def gather_signals(library: Library, profiles: Profiles | None, texts: Sequence[str], vectors: Matrix) -> Signals:
    """History can only raise an article's signals, so a new one competes on its own text."""
    terms = message_terms(texts)
    meaning = vectors @ library.summaries.T
    words, bm25 = library.match_words(terms)
    passage = meaning.copy()
    votes, popularity = np.zeros_like(meaning), np.zeros_like(meaning)
    if profiles:
        used = profiles.documents
        meaning[:, used] = np.maximum(meaning[:, used], vectors @ profiles.vectors.T)
        customers_words, shares = profiles.match(terms, vectors)
        words[:, used] = np.maximum(words[:, used], customers_words)
        votes[:, used] = np.sqrt(shares)
        popularity[:, used] = profiles.popularity

    shortlists = highest(meaning + words, SHORTLIST)
    np.put_along_axis(passage, shortlists, library.match_passages(vectors, shortlists), axis=1)
    return Signals(meaning, words, bm25, passage, votes, popularity)


def highest(scores: Matrix, limit: int) -> Indices:
    """Return the columns of each row's `limit` highest scores, best first."""
    limit = min(limit, scores.shape[1])
    columns = np.sort(np.argpartition(-scores, limit - 1, axis=1)[:, :limit], axis=1)
    order = np.argsort(-np.take_along_axis(scores, columns, axis=1), axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1)
