"""The help articles, arranged for search."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from learn.arrays import Indices, Matrix, Vector, unit
from learn.retrieval.words import Terms, Vocabulary, count_terms, row_lengths, scale_columns

TITLE_REPEATS = 4
# BM25's k1 and b: how slowly repeats of a term stop counting, and how far a long article's counts are discounted.
SATURATION = 3.0
LENGTH_DISCOUNT = 0.75
# Passages within about this similarity of the best one add to it: several good ones say more than one.
PASSAGE_SOFTNESS = 0.05


@dataclass(frozen=True)
class Document:
    """An article. `vectors` holds one row for each of its `texts_to_encode`."""

    title: str
    passages: Sequence[str]
    vectors: Matrix


class Library:
    """Documents are known by their position in `documents`."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        self.title_vectors: Matrix = np.array([document.vectors[0] for document in documents], dtype=np.float32)
        self.summaries = unit(np.array([_summary(document) for document in documents], dtype=np.float32))

        terms = count_terms(map(_indexed_text, documents))
        self._vocabulary = Vocabulary(terms)
        weights = _saturate(terms.counts)
        self._lengths = row_lengths(scale_columns(weights, self._vocabulary.rarity))
        self._documents_by_term = weights.T.tocsr()

    def __len__(self) -> int:
        return len(self.documents)

    def match_words(self, terms: Terms) -> tuple[Matrix, Matrix]:
        """Return the TF-IDF cosine and BM25, each as (messages, documents)."""
        messages = self._vocabulary.weigh(terms)
        products = scale_columns(messages, self._vocabulary.rarity) @ self._documents_by_term
        return products.toarray() / self._lengths, (messages @ self._documents_by_term).toarray()

    def match_passages(self, vectors: Matrix, shortlists: Indices) -> Matrix:
        """Return how close each message (n, d) is to the title or best passages of the documents on its list (n, k)."""
        listed = shortlists.ravel()
        closeness = np.empty(len(listed), dtype=np.float32)
        by_document = np.argsort(listed, kind="stable")
        documents, starts = np.unique(listed[by_document], return_index=True)
        for document, places in zip(documents.tolist(), np.split(by_document, starts[1:]), strict=True):
            similarities = vectors[places // shortlists.shape[1]] @ self.documents[document].vectors.T
            closeness[places] = np.exp(similarities / PASSAGE_SOFTNESS).sum(axis=1)
        return np.asarray(PASSAGE_SOFTNESS * np.log(closeness.reshape(shortlists.shape)))


def _summary(document: Document) -> Vector:
    """Average the passages, the first ones most: an article opens by saying what it is for."""
    passages = document.vectors[1:]
    return np.asarray(np.average(passages, axis=0, weights=1 / np.arange(1, len(passages) + 1)))


def _indexed_text(document: Document) -> str:
    return "\n".join([*[document.title] * TITLE_REPEATS, *document.passages[:1], *document.passages])


def _saturate(counts: sparse.csr_array) -> sparse.csr_array:
    lengths = counts.sum(axis=1)
    relative_lengths = lengths * len(lengths) / max(lengths.sum(), 1)
    halfway = (SATURATION * (1 - LENGTH_DISCOUNT + LENGTH_DISCOUNT * relative_lengths)).astype(np.float32)
    weights = counts.data / (counts.data + np.repeat(halfway, np.diff(counts.indptr)))
    return sparse.csr_array((weights, counts.indices, counts.indptr), shape=counts.shape)
