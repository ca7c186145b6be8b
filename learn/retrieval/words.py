"""Match texts by the words that they share."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from learn.arrays import Matrix

WORD = re.compile(r"\w+")


class WordIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        self.columns: dict[str, int] = {}
        for text in texts:
            for word in WORD.findall(text.casefold()):
                self.columns.setdefault(word, len(self.columns))
        counts = self._count(texts)
        holders = np.bincount(counts.indices, minlength=len(self.columns))
        self.rarity = np.log((len(texts) + 1) / (holders + 0.5))
        self.by_word = self._weigh(counts).T.tocsr()

    def similarities(self, texts: Sequence[str]) -> Matrix:
        return np.asarray((self._weigh(self._count(texts)) @ self.by_word).toarray(), dtype=np.float32)

    def _count(self, texts: Sequence[str]) -> sparse.csr_array:
        columns: list[int] = []
        ends = [0]
        for text in texts:
            columns.extend(self.columns[word] for word in WORD.findall(text.casefold()) if word in self.columns)
            ends.append(len(columns))
        counts = sparse.csr_array(
            (np.ones(len(columns)), np.array(columns, dtype=np.intp), ends), shape=(len(texts), len(self.columns))
        )
        counts.sum_duplicates()
        return counts

    def _weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        counts.data = (1 + np.log(counts.data)) * self.rarity[counts.indices]
        lengths = np.sqrt(counts.power(2).sum(axis=1))
        counts.data /= np.repeat(lengths, np.diff(counts.indptr))
        return counts
