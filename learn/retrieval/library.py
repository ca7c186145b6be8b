"""The help articles, arranged for search."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from learn.arrays import Matrix
from learn.retrieval.words import WordIndex


@dataclass(frozen=True)
class Document:
    """An article. `vectors` holds one row for each of its `texts_to_encode`."""

    title: str
    passages: Sequence[str]
    vectors: Matrix


class Library:
    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        self.title_vectors: Matrix = np.array([document.vectors[0] for document in documents], dtype=np.float32)
        self.words = WordIndex([" ".join([document.title, *document.passages]) for document in documents])

    def __len__(self) -> int:
        return len(self.documents)
