"""Match texts by the words, and the pairs of neighbouring words, that they share."""

import re
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from operator import add

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from Stemmer import Stemmer

from learn.arrays import Vector

WORD = re.compile(r"[^\W_]{1,40}")
# An error code, a model or a version, in lower case.
CODE = re.compile(r"\b(?=[a-z]{0,20}\d)[a-z\d]{3,40}\b")
FILLER = frozenset(
    """a about after again all also am an and any are as at be because been before being but by can could d did do does
    doing for from had has have having he hello her here hi him his how i if in into is it its just ll m me my myself of
    on or our please re s she should so some t than thank thanks that the their them then there these they this those to
    too us ve very was we were what when where which while who why will with would you your""".split()  # noqa: SIM905
)
# The two words of a pair are counted already.
PAIR_WEIGHT = 0.5
# A term that no article holds shows that the message is about something else, unless it is a name or a typo.
UNKNOWN_WEIGHT = 0.5


@dataclass(frozen=True)
class Terms:
    """The terms of some texts: `counts` is (texts, terms), and `keys` holds the hash of each term, in order."""

    keys: NDArray[np.int64]
    counts: sparse.csr_array


def count_terms(texts: Iterable[str]) -> Terms:
    """A pair is spelt without a space, so that "E-21", "E 21" and "E21" meet. Keys hold within one process only."""
    hashes = array("q")
    word_and_pair_counts = []
    for text in texts:
        words = list(filter(None, map(_stem, WORD.findall(text.casefold()))))
        pairs = list(map(add, words, words[1:]))
        hashes.extend(map(hash, words + pairs))
        word_and_pair_counts.append((len(words), len(pairs)))

    sizes = np.array(word_and_pair_counts, dtype=np.int32).reshape(-1, 2)
    weights = np.repeat(np.tile(np.array([1, PAIR_WEIGHT], dtype=np.float32), len(sizes)), sizes.ravel())
    starts = np.cumsum([0, *sizes.sum(axis=1)], dtype=np.int32)
    keys, columns = _number(np.frombuffer(hashes, dtype=np.int64))
    counts = sparse.csr_array((weights, columns, starts), shape=(len(sizes), len(keys)))
    counts.sum_duplicates()
    return Terms(keys, counts)


def message_terms(texts: Iterable[str]) -> Terms:
    """Count the first line twice: it is the subject."""
    return count_terms(text.lstrip().partition("\n")[0] + "\n" + text for text in texts)


class Vocabulary:
    """The terms of a collection of texts, and how rare each is among them."""

    def __init__(self, terms: Terms) -> None:
        self.keys = terms.keys
        holders = np.bincount(terms.counts.indices, minlength=len(self.keys))
        self.rarity: Vector = np.log((terms.counts.shape[0] + 1) / (holders + 0.5), dtype=np.float32)
        self._unknown_rarity = UNKNOWN_WEIGHT * self.rarity.max(initial=0)

    def weigh(self, terms: Terms) -> sparse.csr_array:
        """Return TF-IDF rows, (texts, vocabulary). Unknown terms take their share of a row's unit length with them."""
        columns = np.searchsorted(self.keys, terms.keys).astype(np.int32)
        known = columns < len(self.keys)
        known[known] = self.keys[columns[known]] == terms.keys[known]
        rarity = np.full(len(columns), self._unknown_rarity)
        rarity[known] = self.rarity[columns[known]]
        rows = unit_rows(scale_columns(terms.counts.log1p(), rarity))[:, np.flatnonzero(known)]
        shape = (rows.shape[0], len(self.keys))
        return sparse.csr_array((rows.data, columns[known][rows.indices], rows.indptr), shape=shape)


def row_lengths(rows: sparse.csr_array) -> Vector:
    return np.asarray(np.sqrt(rows.power(2).sum(axis=1)).clip(min=1e-12), dtype=np.float32)


def unit_rows(rows: sparse.csr_array) -> sparse.csr_array:
    weights = rows.data / np.repeat(row_lengths(rows), np.diff(rows.indptr))
    return sparse.csr_array((weights, rows.indices, rows.indptr), shape=rows.shape)


def scale_columns(rows: sparse.csr_array, factors: Vector) -> sparse.csr_array:
    return sparse.csr_array((rows.data * factors[rows.indices], rows.indices, rows.indptr), shape=rows.shape)


def _number(hashes: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Do what `np.unique(return_inverse=True)` does, in half the memory."""
    order = np.argsort(hashes)
    ordered = hashes[order]
    is_new = np.ones(len(hashes), dtype=bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    numbers = np.empty(len(hashes), dtype=np.int32)
    numbers[order] = np.cumsum(is_new, dtype=np.int32) - 1
    return ordered[is_new], numbers


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    # A stemmer must not be shared between threads, and a new one is cheap.
    return "" if word in FILLER else str(Stemmer("english", 0).stemWord(word))
